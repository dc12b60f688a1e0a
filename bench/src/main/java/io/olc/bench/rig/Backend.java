package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** {@code olc mock} in a process of its own, serving one model. */
public record Backend(String model, URI url, Child process) {
    public static Backend start(BenchRig rig, String model, String... options)
            throws IOException, InterruptedException {
        URI url = rig.freeAddress();
        var arguments = new ArrayList<>(List.of("mock", "--listen", url.getAuthority(), "--model", model));
        arguments.addAll(List.of(options));
        return new Backend(model, url, rig.startOlc("mock", arguments).awaitReady(url.resolve("/health")));
    }

    /** By its own counters. */
    public TokenTotals served() throws IOException, InterruptedException {
        ScrapedMetrics metrics = ScrapedMetrics.scrape(url);
        return new TokenTotals(
                metrics.sum("vllm:prompt_tokens_total", ""), metrics.sum("vllm:generation_tokens_total", ""));
    }
}
