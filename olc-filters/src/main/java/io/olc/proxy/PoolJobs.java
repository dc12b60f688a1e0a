package io.olc.proxy;

import io.olc.call.Call;
import io.olc.decision.SessionIds;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.Pool;
import io.olc.pool.cache.Affinity;
import io.olc.pool.schedule.Job;
import io.olc.tenant.Caller;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Describes a call to a pool's scheduler. */
final class PoolJobs {

    /** OpenAI's and Anthropic's SDKs count their own retries in it. */
    private static final String RETRY_COUNT = "x-stainless-retry-count";

    private PoolJobs() {}

    static Job of(Call call, String model, Pool pool) {
        LlmRequest request = call.request();
        Caller caller = call.facts().caller();
        long session = SessionIds.hash(call.verdict().tags());
        return new Job(
                caller.tenant(),
                caller.weight(),
                call.priority(),
                call.verdict().demand().inputTokens(),
                request.stream(),
                request.body().length,
                retries(call.head().header(RETRY_COUNT)),
                mayBeTakenBack(call, pool.config().queue()),
                () -> new Affinity(
                        session,
                        PromptPrefixes.of(request, pool.saltsCache() ? model + "\0" + caller.tenant() : model)),
                call.overLimit());
    }

    static int retries(@Nullable String count) {
        // toInt would throw and catch for each call without the header.
        return count == null ? 0 : Math.max(0, NumberUtils.toInt(count));
    }

    /** Only where it can come to that, since such a call has to keep its body. One that may not wait would be lost. */
    private static boolean mayBeTakenBack(Call call, QueueConfig queue) {
        Priority priority = call.priority();
        return priority != Priority.INTERACTIVE
                && queue.adapts(call.snapshot().config().mode())
                && !queue.longestWait(priority).isZero()
                && call.request().isRepeatable();
    }
}
