package io.olc.proxy;

import io.olc.call.Call;
import io.olc.decision.SessionIds;
import io.olc.llm.request.LlmRequest;
import io.olc.model.RunningHash;
import io.olc.pool.cache.Affinity;
import io.olc.pool.schedule.Job;
import io.olc.tenant.Caller;
import java.util.ArrayList;
import java.util.List;

/** Describes a call to a pool's scheduler. */
final class PoolJobs {

    /** About 250,000 tokens. Hashing more would hold up the event loop. */
    private static final int MAX_PREFIX_BYTES = 1 << 20;

    private PoolJobs() {}

    /** @param sharesCache whether other tenants' prompts can be of use to it */
    static Job of(Call call, String model, boolean sharesCache) {
        LlmRequest request = call.request();
        Caller caller = call.facts().caller();
        byte[] body = request.body();
        long session = SessionIds.hash(call.verdict().tags());
        return new Job(
                caller.tenant(),
                caller.weight(),
                call.verdict().priority(),
                call.verdict().demand().inputTokens(),
                request.stream(),
                body.length,
                false,
                false,
                () -> new Affinity(session, prefixes(sharesCache ? model : model + "\0" + caller.tenant(), request)));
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
}
