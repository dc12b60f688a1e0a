package io.olc.pool.cache;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Mirrors one endpoint's prefix cache, which drops what was used least recently. It knows prompts only by the hashes of
 * their beginnings, and remembers evicted ones for a while, to recognise a conversation that returns. Not thread-safe.
 */
public final class CacheModel {
    /**
     * @param continued the earlier turn of the same conversation, whether or not it is still cached
     * @param keptShare how much of that turn is
     */
    public record Match(long cachedTokens, @Nullable CachedPrompt continued, double keptShare) {}

    /** Shorter prompts are read too quickly to be worth a wait for a place. */
    public static final long LONG_TOKENS = 8_192;

    private static final Match NONE = new Match(0, null, 0);

    private final CacheCapacity capacity = new CacheCapacity();
    private final Map<Long, CachedPrompt> lastUsers = new HashMap<>();
    // Both have the least recently used first.
    private final Set<CachedPrompt> idle = new LinkedHashSet<>();
    private final Set<CachedPrompt> evicted = new LinkedHashSet<>();
    private final Set<CachedPrompt> running = new HashSet<>();
    private @Nullable CachedPrompt newestIdle;
    private long tokens;
    private int weight;
    private int mostWeight;

    /** @param hashes how many prompts and hashes to remember, together */
    public void bound(int hashes) {
        mostWeight = hashes;
    }

    public CacheCapacity capacity() {
        return capacity;
    }

    public boolean hasSession(long session) {
        return session != 0 && lastUsers.containsKey(session);
    }

    public void forgetSession(long session) {
        lastUsers.remove(session);
    }

    public Match match(Affinity affinity, long inputTokens) {
        CachedPrompt continued = null;
        boolean longest = true;
        for (int i = affinity.prefixes().size() - 1; i >= 0; i--) {
            CachedPrompt user = lastUser(affinity, i);
            if (user == null) {
                continue;
            }
            int unmatched = user.affinity.prefixes().size() - 1 - i;
            // Clients rewrite the end of the last turn, as to move a cache marker, so its last hash may differ.
            if (longest && unmatched <= 1 && user.continuable) {
                continued = user;
            }
            longest = false;
            if (user.tokens() > 0) {
                long common = user.equals(continued) && unmatched == 0 ? user.inputTokens : user.tokensUpTo(i);
                double cached = Math.min(common, user.to);
                // By the share of its bytes, since the two prompts' tokens were not counted in the same way.
                double share = affinity.prefixes().get(i).share() * cached / Math.max(1, user.tokensUpTo(i));
                return new Match(
                        Math.round(Math.min(1, share) * inputTokens),
                        continued,
                        continued == null ? 0 : cached / Math.max(1, continued.inputTokens));
            }
        }
        return continued == null ? NONE : new Match(0, continued, 0);
    }

    /**
     * How long the most recently used conversation that this prompt would push out has been idle. It is infinite if none
     * would go, and 0 if running calls leave no room.
     */
    public double idleNanosOfVictim(Match match, long inputTokens, long now) {
        double excess = tokens + inputTokens - match.cachedTokens() - capacity.tokens();
        double idleNanos = Double.POSITIVE_INFINITY;
        for (Iterator<CachedPrompt> oldest = idle.iterator(); excess > 0 && oldest.hasNext(); ) {
            CachedPrompt victim = oldest.next();
            if (!victim.equals(match.continued())) {
                excess -= victim.tokens();
                idleNanos = victim.conversation ? now - victim.idleSince : idleNanos;
            }
        }
        return excess > 0 && !running.isEmpty() ? 0 : idleNanos;
    }

    /** @param conversation whether it continues a prompt at any endpoint */
    public CachedPrompt begin(Affinity affinity, long inputTokens, Match match, boolean conversation) {
        var prompt = new CachedPrompt(affinity, inputTokens, conversation, match.cachedTokens());
        if (match.continued() != null) {
            forget(match.continued());
        }
        for (int i = 0; i < affinity.prefixes().size(); i++) {
            CachedPrompt before = lastUser(affinity, i);
            if (before != null) {
                resize(before, Math.max(before.from, Math.min(before.to, before.tokensUpTo(i))), before.to);
            }
            lastUsers.put(affinity.prefixes().get(i).hash(), prompt);
        }
        if (affinity.session() != 0) {
            lastUsers.put(affinity.session(), prompt);
        }
        running.add(prompt);
        tokens += inputTokens;
        weight += prompt.weight();
        evict();
        return prompt;
    }

    /** @param inputTokens as the backend counted them; 0 if it never read the prompt */
    public void end(CachedPrompt prompt, long inputTokens, long outputTokens, long now) {
        if (!running.remove(prompt)) {
            // Its next turn has taken its place already.
            return;
        }
        // Only now, when the backend has counted its hits, and its tokens are known.
        capacity.foretell(Math.round(prompt.foretoldShare * inputTokens));
        prompt.continuable = true;
        prompt.idleSince = now;
        // A call that failed leaves the cache as it was.
        long to = inputTokens > 0 ? inputTokens + outputTokens : Math.round(prompt.foretoldShare * prompt.inputTokens);
        resize(prompt, Math.min(to, prompt.from), to);
        prompt.inputTokens = inputTokens > 0 ? inputTokens : prompt.inputTokens;
        if (prompt.affinity.equals(Affinity.NONE)
                && newestIdle != null
                && newestIdle.affinity.equals(Affinity.NONE)
                && idle.contains(newestIdle)) {
            // Calls that no one will look for are kept as one, so that a flood of them takes no memory.
            resize(newestIdle, 0, newestIdle.to + to);
            forget(prompt);
        } else {
            idle.add(prompt);
            newestIdle = prompt;
        }
        evict();
    }

    /** For a prompt of which nothing more is known. */
    public void end(CachedPrompt prompt, long now) {
        end(prompt, prompt.inputTokens, 0, now);
    }

    public CacheStatus status() {
        var resident = Stream.concat(running.stream(), idle.stream())
                .filter(prompt -> prompt.conversation && prompt.tokens() > 0)
                .mapToLong(CachedPrompt::tokens)
                .summaryStatistics();
        return new CacheStatus(capacity.stated(), capacity.trusted(), (int) resident.getCount(), resident.getSum());
    }

    /** Null too if two hashes collide, so that the other prompt has no prefix of this length. */
    private @Nullable CachedPrompt lastUser(Affinity affinity, int prefix) {
        CachedPrompt user = lastUsers.get(affinity.prefixes().get(prefix).hash());
        return user != null && prefix < user.affinity.prefixes().size() ? user : null;
    }

    private void evict() {
        while (tokens > capacity.tokens() && !idle.isEmpty()) {
            CachedPrompt oldest = idle.iterator().next();
            resize(oldest, oldest.from, Math.max(oldest.from, oldest.to - (tokens - (long) capacity.tokens())));
            if (oldest.tokens() == 0) {
                idle.remove(oldest);
                evicted.add(oldest);
            }
        }
        while (weight > mostWeight && !(evicted.isEmpty() && idle.isEmpty())) {
            forget((evicted.isEmpty() ? idle : evicted).iterator().next());
        }
    }

    private void resize(CachedPrompt prompt, long from, long to) {
        tokens += to - from - prompt.tokens();
        prompt.from = from;
        prompt.to = to;
    }

    private void forget(CachedPrompt prompt) {
        running.remove(prompt);
        idle.remove(prompt);
        evicted.remove(prompt);
        tokens -= prompt.tokens();
        weight -= prompt.weight();
        lastUsers.remove(prompt.affinity.session(), prompt);
        prompt.affinity.prefixes().forEach(prefix -> lastUsers.remove(prefix.hash(), prompt));
    }
}
