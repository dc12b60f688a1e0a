package io.olc.pool.fleet;

import io.olc.model.Usage;
import io.olc.pool.cache.Affinity;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.cache.CachedPrompt;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps the replicas' models of one endpoint's cache alike, by passing on what each has sent there. Not thread-safe. */
public final class SharedPrompts {
    /**
     * A long prompt. It has its hashes only for a while after it began and after it ended, to keep reports small.
     *
     * @param outputTokens negative while it runs
     */
    public record Use(long id, Affinity affinity, long inputTokens, long outputTokens, boolean conversation) {}

    /** @param shortTokens a running total of the other prompts, which only age the cache */
    public record Uses(List<Use> prompts, long shortTokens) {}

    private record Own(Use use, long at) {}

    private static final class Peer {
        final Map<Long, CachedPrompt> running = new HashMap<>();
        Set<Long> ended = Set.of();
        long shortTokens;
    }

    private final CacheModel cache;
    private final Map<CachedPrompt, Own> own = new LinkedHashMap<>();
    private final Map<String, Peer> peers = new HashMap<>();
    /** A gateway without Redis never reports, and so has to keep nothing. */
    private boolean shared;

    private long ids;
    private long shortTokens;

    public SharedPrompts(CacheModel cache) {
        this.cache = cache;
    }

    public void share(boolean shared) {
        this.shared = shared;
    }

    public void began(CachedPrompt prompt, Affinity affinity, long inputTokens, boolean conversation, long now) {
        if (shared && inputTokens >= CacheModel.LONG_TOKENS && own.size() < PoolReport.MOST_ROWS) {
            own.put(prompt, new Own(new Use(ids++, affinity, inputTokens, -1, conversation), now));
        }
    }

    public void ended(CachedPrompt prompt, Usage usage, long now) {
        Own began = own.get(prompt);
        if (began == null) {
            shortTokens += usage.inputTokens() + usage.outputTokens();
        } else {
            Use use = began.use;
            own.put(
                    prompt,
                    new Own(
                            new Use(use.id, use.affinity, usage.inputTokens(), usage.outputTokens(), use.conversation),
                            now));
        }
    }

    /** @param keptNanos for how long news is repeated */
    public Uses report(long keptNanos, long now) {

        own.values().removeIf(last -> last.use.outputTokens >= 0 && now - last.at > keptNanos);
        return new Uses(
                own.values().stream()
                        .map(last -> now - last.at <= keptNanos
                                ? last.use
                                : new Use(last.use.id, Affinity.NONE, last.use.inputTokens, -1, last.use.conversation))
                        .toList(),
                shortTokens);
    }

    public void hear(String replica, Uses uses, long now) {
        Peer peer = peers.computeIfAbsent(replica, unknown -> {
            var first = new Peer();
            first.shortTokens = uses.shortTokens;
            return first;
        });
        Map<Long, CachedPrompt> gone = new HashMap<>(peer.running);
        Set<Long> ended = new HashSet<>();
        for (Use use : uses.prompts) {
            CachedPrompt known = gone.remove(use.id);
            if (use.outputTokens >= 0) {
                ended.add(use.id);
                if (!peer.ended.contains(use.id)) {
                    cache.end(known == null ? begin(use) : known, use.inputTokens, use.outputTokens, now);
                }
                peer.running.remove(use.id);
            } else if (known != null && use.affinity.equals(Affinity.NONE)) {
                known.mayHaveEnded();
            } else if (known == null && !use.affinity.equals(Affinity.NONE)) {
                peer.running.put(use.id, begin(use));
            }
        }
        gone.values().forEach(prompt -> cache.end(prompt, now));
        peer.running.keySet().removeAll(gone.keySet());
        peer.ended = ended;
        long aged = uses.shortTokens - peer.shortTokens;
        peer.shortTokens = uses.shortTokens;
        if (aged > 0) {
            cache.end(begin(new Use(0, Affinity.NONE, aged, 0, false)), now);
        }
    }

    /** Ends the prompts of the replicas that are not among these. */
    public void retain(Set<String> replicas, long now) {
        peers.forEach((replica, peer) -> {
            if (!replicas.contains(replica)) {
                peer.running.values().forEach(prompt -> cache.end(prompt, now));
            }
        });
        peers.keySet().retainAll(replicas);
    }

    private CachedPrompt begin(Use use) {
        return cache.begin(use.affinity, use.inputTokens, cache.match(use.affinity, use.inputTokens), use.conversation);
    }
}
