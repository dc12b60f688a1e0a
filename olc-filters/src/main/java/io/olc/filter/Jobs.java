package io.olc.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.LlmRequest;
import io.olc.model.Priority;
import io.olc.model.SessionConfig;
import io.olc.pool.schedule.Affinity;
import io.olc.pool.schedule.Job;
import io.olc.rule.Rule;
import io.olc.tenant.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** Describes a call to a pool's scheduler. */
final class Jobs {
    private static final String SESSION_HEADER = "X-Session-Id";

    /** About 250,000 tokens. Hashing more would hold up the event loop. */
    private static final int MAX_PREFIX_BYTES = 1 << 20;

    private Jobs() {}

    /** @param sharesCache whether other tenants' prompts can be of use to it */
    static Job of(Call call, String model, boolean sharesCache) {
        LlmRequest request = Objects.requireNonNull(call.inference).request();
        Caller caller = call.caller();
        byte[] body = request.body();
        long session = session(call);
        return new Job(
                caller.tenant(),
                caller.weight(),
                priority(call),
                call.demand.inputTokens(),
                request.stream(),
                body.length,
                () -> new Affinity(session, prefixes(sharesCache ? model : model + "\0" + caller.tenant(), request)));
    }

    /** The first enforced rule's that sets one, else the tenant's. */
    static Priority priority(Call call) {
        for (Rule rule : call.rules) {
            Priority priority = rule.priority();
            if (priority != null && !rule.shadow()) {
                return priority;
            }
        }
        return call.caller().priority();
    }

    /** A hash of the call's session within its tenant; 0 if it has none. */
    static long session(Call call) {
        SessionConfig config = call.snapshot.config().sessions();
        String id = config == null
                ? call.exchange.getRequest().getHeaders().getFirst(SESSION_HEADER)
                : SessionFilter.id(call, config);
        if (id == null || id.isEmpty()) {
            return 0;
        }
        return new RunningHash(call.caller().tenant() + "/" + id).value();
    }

    private static List<Affinity.Prefix> prefixes(String cache, LlmRequest request) {
        int from = request.promptFrom();
        int length = request.promptTo() - from;
        List<Affinity.Prefix> prefixes = new ArrayList<>();
        RunningHash hash = new RunningHash(cache);
        for (int done = 0, next = Affinity.nextPrefixBytes(0);
                next <= Math.min(length, MAX_PREFIX_BYTES);
                done = next, next = Affinity.nextPrefixBytes(next)) {
            hash.add(request.body(), from + done, next - done);
            prefixes.add(new Affinity.Prefix(hash.value(), (double) next / length));
        }
        return prefixes;
    }

    /** Two checksums that the processor computes itself. A collision costs only a cache miss. */
    private static final class RunningHash {
        private final CRC32 high = new CRC32();
        private final CRC32C low = new CRC32C();

        RunningHash(String start) {
            byte[] bytes = start.getBytes(UTF_8);
            add(bytes, 0, bytes.length);
        }

        void add(byte[] bytes, int from, int length) {
            high.update(bytes, from, length);
            low.update(bytes, from, length);
        }

        long value() {
            return high.getValue() << 32 | low.getValue();
        }
    }
}
