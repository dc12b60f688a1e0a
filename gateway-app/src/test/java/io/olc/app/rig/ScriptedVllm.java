package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;

/** A {@link ScriptedBackend} that names itself vLLM, and whose counters a test moves. */
public final class ScriptedVllm {
    public final ScriptedBackend backend;

    private volatile String page = "";
    private long generated;
    private long begun;
    private int scrapes;

    public ScriptedVllm(ScriptedBackend backend) {
        this.backend = backend;
        show(0, 0);
        backend.page("/v1/models", probe -> probe.answer(200, "{\"data\":[{\"id\":\"m\",\"owned_by\":\"vllm\"}]}"))
                .page("/metrics", probe -> probe.answer(200, page));
    }

    /** A chat stream's event with running usage. */
    public static String event(String text, int input, int output) {
        return BackendCall.token(text)
                .replace("]}", "],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d}}".formatted(input, output));
    }

    /** Waits until the gateway has read the counters once. */
    public TestGateway readBy(TestGateway gateway) {
        awaitScrape(gateway);
        return gateway;
    }

    /** Lets a second pass, in which this many sequences get their first token and each running one gets this many. */
    public void second(TestGateway gateway, int running, int waiting, int newlyBegun, int tokensEach) {
        generated += (long) running * tokensEach;
        begun += newlyBegun;
        show(running, waiting);
        gateway.clock().advance(Duration.ofSeconds(1));
        awaitScrape(gateway);
    }

    private void awaitScrape(TestGateway gateway) {
        Rig.eventually(() -> assertThat(gateway.metrics().series().entrySet())
                .anyMatch(series ->
                        series.getKey().contains("signal=\"kv") && Math.round(series.getValue() * 1000) == scrapes));
    }

    /** The cache's usage numbers the page, so that a test can tell when the gateway has read it. */
    private void show(int running, int waiting) {
        page = """
                vllm:num_requests_running %d
                vllm:num_requests_waiting %d
                vllm:generation_tokens_total %d
                vllm:time_to_first_token_seconds_count %d
                vllm:kv_cache_usage_perc %s
                """.formatted(running, waiting, generated, begun, ++scrapes / 1000.0);
    }
}
