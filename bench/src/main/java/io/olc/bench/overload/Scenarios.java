package io.olc.bench.overload;

import static io.olc.bench.overload.Targets.ofBestCap;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.report.Finding;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.Setup.Scrapes;
import io.olc.bench.simulation.Timeline;
import io.olc.bench.simulation.Workers;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The benchmark's rows. Unless its name says otherwise, a row is conversation at twice capacity, all streamed. */
final class Scenarios {
    record Scenario(String name, Setup setup, Function<Trial, List<Finding>> targets) {
        boolean hasChat() {
            return setup.flows.get(0).priority() == Priority.INTERACTIVE;
        }
    }

    private static final EngineSettings ENGINE = EngineSettings.DEFAULT;
    private static final long KILLED_AT = Timeline.nanos(100);
    private static final long RETURNS_AT = Timeline.nanos(200);

    final CallMix conversation;
    final CallMix code;
    private final CallMix mooncake;
    private final List<Scenario> rows = new ArrayList<>();

    Scenarios(Path traces) {
        conversation = CallMix.of(traces.resolve("AzureLLMInferenceTrace_conv.csv"));
        code = CallMix.of(traces.resolve("AzureLLMInferenceTrace_code.csv"));
        mooncake = CallMix.of(traces.resolve("mooncake_synthetic_trace.jsonl"));
    }

    /** The first rows, which are also run over sockets. */
    List<Scenario> headline() {
        rows.clear();
        overload("conversation", conversation, ENGINE);
        overload("code", code, ENGINE);
        beside("short batch (code)", Flow.of(code, 3), ENGINE);
        beside("long batch (about 500 in, 800 out)", Flow.of(CallMix.madeUp(500, 800, 0.5), 3), ENGINE);
        return List.copyOf(rows);
    }

    /** The rows that the defaults were tuned on. */
    List<Scenario> tuned() {
        headline();
        beside("long batch (all 500 in, 800 out)", Flow.of(CallMix.madeUp(500, 800, 0), 3), ENGINE);
        add(
                "conversation, then code",
                ofBestCap(1.15),
                new Setup(
                        Flow.of(conversation, 2).timed(new Flow.During(0, 0.5)),
                        Flow.of(code, 2).timed(new Flow.During(0.5, 1))));
        hardConditions();
        belowCapacity();
        edges();
        fairness();
        balancing();
        otherEngines();
        overLimit("conversation", conversation, conversation, ENGINE);
        overLimit("code", conversation, code, ENGINE);
        return List.copyOf(rows);
    }

    /** Workloads and engines that no tuning has seen. */
    List<Scenario> heldOut() {
        rows.clear();
        eachOnEach(
                Map.of("summaries", CallMix.madeUp(3_000, 120, 0.6), "drafts", CallMix.madeUp(700, 500, 0.8)),
                Map.of(
                        "narrow",
                        new EngineSettings(4_096, 32, 200_000, 1.5),
                        "wide",
                        new EngineSettings(2_048, 384, 800_000, 2)));
        overLimit(
                "summaries",
                CallMix.madeUp(700, 500, 0.8),
                CallMix.madeUp(3_000, 120, 0.6),
                new EngineSettings(4_096, 32, 200_000, 1.5));
        overLimit(
                "drafts",
                CallMix.madeUp(3_000, 120, 0.6),
                CallMix.madeUp(700, 500, 0.8),
                new EngineSettings(2_048, 384, 800_000, 2));
        return List.copyOf(rows);
    }

    private void otherEngines() {
        eachOnEach(
                Map.of("retrieval", CallMix.madeUp(5_000, 250, 0.5), "reasoning", CallMix.madeUp(250, 900, 0.7)),
                Map.of(
                        "small",
                        new EngineSettings(1_024, 48, 120_000, 0.7),
                        "large",
                        new EngineSettings(8_192, 512, 1_500_000, 3)));
    }

    private void eachOnEach(Map<String, CallMix> workloads, Map<String, EngineSettings> engines) {
        new TreeMap<>(engines)
                .forEach((size, engine) -> new TreeMap<>(workloads).forEach((kind, workload) -> {
                    String name = kind + " on a " + size + " engine";
                    overload(name, workload, engine);
                    add(name + " at 70%", Targets::fewRefused, new Setup(Flow.of(workload, 0.7)).engine(engine));
                    beside("unstreamed " + name, Flow.of(workload, 3).streaming(0), engine);
                }));
    }

    private void overload(String name, CallMix workload, EngineSettings engine) {
        for (int load : List.of(2, 5)) {
            add(name + " at " + load + "×", Targets::overload, new Setup(Flow.of(workload, load)).engine(engine));
        }
    }

    private void beside(String name, Flow batch, EngineSettings engine) {
        Flow chat = Flow.of(conversation, 0.4).at(Priority.INTERACTIVE);
        add("chat beside " + name, Targets::chatBesideBatch, new Setup(chat, batch.at(Priority.BATCH)).engine(engine));
    }

    /** A team within its limits, beside one that sends three times the pool's capacity past its own. */
    private void overLimit(String name, CallMix within, CallMix past, EngineSettings engine) {
        for (double load : List.of(0.1, 0.5)) {
            for (int streamed : List.of(1, 0)) {
                add(
                        "over-limit, %s beside a team at %.0f%%"
                                .formatted((streamed == 1 ? "" : "unstreamed ") + name, 100 * load),
                        Targets::unharmed,
                        new Setup(
                                        Flow.of(within, load).streaming(streamed),
                                        Flow.of(past, 3).streaming(streamed).overLimit())
                                .engine(engine));
            }
        }
    }

    private void hardConditions() {
        for (var workload : List.of(Map.entry("", conversation), Map.entry(", code", code))) {
            String of = workload.getKey();
            Flow flow = Flow.of(workload.getValue(), 2);
            for (int replicas : List.of(2, 4, 8)) {
                add(replicas + " replicas" + of, ofBestCap(0.95), new Setup(flow).replicas(replicas));
            }
            add("500 ms scrape lag" + of, ofBestCap(0.95), new Setup(flow).scrapes(Scrapes.LAGGING));
            add("metrics 500 ms stale" + of, ofBestCap(0.95), new Setup(flow).scrapes(Scrapes.STALE));
            add("nothing streamed" + of, ofBestCap(0.95), new Setup(flow.streaming(0)));
            add("half unstreamed" + of, ofBestCap(0.95), new Setup(flow.streaming(0.5)));
            add("no metrics" + of, ofBestCap(0.95), new Setup(flow).scrapes(Scrapes.NONE));
            add("backend slows 3× and recovers" + of, ofBestCap(0.95), new Setup(flow).mishap((timeline, server) -> {
                        timeline.after(Timeline.nanos(130), () -> server.slowBy(3));
                        timeline.after(Timeline.nanos(260), () -> server.slowBy(1));
                    }));
            add(
                    "no metrics, nothing streamed" + of,
                    ofBestCap(0.7),
                    new Setup(flow.streaming(0)).scrapes(Scrapes.NONE));
        }
        Flow flow = Flow.of(conversation, 2);
        add("small KV cache (80k tokens)", ofBestCap(0.9), new Setup(flow).engine(ENGINE.withKvTokens(80_000)));
        add("4-slot server", ofBestCap(0.9), new Setup(flow).engine(ENGINE.withMaxSequences(4)));
        add("Mooncake prompts", ofBestCap(0.9), new Setup(Flow.of(mooncake, 2)));
    }

    private void belowCapacity() {
        add(
                "70% load, 30× slower hardware",
                Targets::fewRefused,
                new Setup(Flow.of(conversation, 0.7))
                        .engine(ENGINE.withSpeed(1 / 30.0))
                        .seconds(2_000));
        add("70% load", Targets::fewRefused, new Setup(Flow.of(conversation, 0.7)));
        add("70% load, code", Targets::fewRefused, new Setup(Flow.of(code, 0.7)));
        add("70% load, Mooncake prompts", Targets::fewRefused, new Setup(Flow.of(mooncake, 0.7)));
        add(
                "70% load, 3× slower hardware",
                Targets::fewRefused, new Setup(Flow.of(conversation, 0.7)).engine(ENGINE.withSpeed(1 / 3.0)));
        Flow shortCalls = Flow.burst(CallMix.madeUp(150, 100, 0.3), 200);
        add("cold burst of 200 short calls", Targets::noneRefused, new Setup(shortCalls.at(Priority.INTERACTIVE)));
        add(
                "cold burst of 25 conversations",
                Targets::noneRefused,
                new Setup(Flow.burst(conversation, 25).at(Priority.INTERACTIVE)));
    }

    private void edges() {
        add("conversation at 1.2×", ofBestCap(0.95), new Setup(Flow.of(conversation, 1.2)));
        add(
                "4-slot server at 1.2×",
                ofBestCap(0.9),
                new Setup(Flow.of(conversation, 1.2)).engine(ENGINE.withMaxSequences(4)));
        add("open flood at 3×", Targets::shedQuickly, new Setup(Flow.of(conversation, 3)));
        Flow chat = Flow.of(conversation, 2 / conversation.capacity(ENGINE)).at(Priority.INTERACTIVE);
        for (int streamed : List.of(0, 1)) {
            String how = streamed == 0 ? ", unstreamed" : "";
            Flow batch = Flow.of(code, 0).at(Priority.BATCH).streaming(streamed);
            add(
                    "2 chats a second, 160 batch calls at once" + how,
                    Targets::chatOnly,
                    new Setup(chat, batch.timed(new Workers(160, 160, 10, 10))).seconds(60));
            add(
                    "160 batch calls at once, then chat" + how,
                    Targets::chatOnly,
                    new Setup(chat.timed(new Flow.During(0.02, 1)), batch.timed(new Workers(160, 160, 0, 0)))
                            .seconds(60));
            EngineSettings slots = ENGINE.withMaxSequences(64);
            Flow writers = Flow.of(CallMix.madeUp(300, 4_300, 0.12), 0)
                    .at(Priority.BATCH)
                    .streaming(streamed)
                    .timed(Workers.endless(200, 20));
            add(
                    "2 chats a second, 200 workers with long outputs, 64 slots" + how,
                    Targets::chatOnly,
                    new Setup(
                                    Flow.of(conversation, 2 / conversation.capacity(slots))
                                            .at(Priority.INTERACTIVE),
                                    writers)
                            .engine(slots)
                            .seconds(600));
        }
        for (int rampSeconds : List.of(0, 20)) {
            for (int streamed : List.of(0, 1)) {
                add(
                        "1,000 items, 500 workers starting in " + rampSeconds + " s"
                                + (streamed == 0 ? ", unstreamed" : ""),
                        Targets::noItemLost,
                        new Setup(Flow.of(conversation, 0)
                                        .streaming(streamed)
                                        .timed(new Workers(500, 1_000, 0, rampSeconds)))
                                .engine(ENGINE.withMaxSequences(64)));
            }
        }
    }

    private void fairness() {
        add(
                "one huge call at a time beside twelve small ones",
                Targets::weightedShares,
                new Setup(
                                Flow.of(CallMix.madeUp(20_000, 20, 0), 0)
                                        .from("huge", 1)
                                        .timed(Workers.endless(1, 0)),
                                Flow.of(CallMix.madeUp(1_000, 20, 0), 0)
                                        .from("small", 1)
                                        .timed(Workers.endless(12, 0)))
                        .queue(new QueueConfig(new QueueConfig.Fixed(1), Map.of())));
        Flow heavy = Flow.of(conversation, 1.5).from("heavy", 2);
        add("tenants weighted 2:1", Targets::weightedShares, new Setup(heavy, heavy.from("light", 1)));
        add(
                "tenants weighted 2:1, conversation and code",
                Targets::weightedShares,
                new Setup(heavy, Flow.of(code, 1.5).from("light", 1)));
        add(
                "tenant at 20% beside a flood at 10×",
                Targets::lightTenantServed,
                new Setup(
                        Flow.of(conversation, 0.2).from("light", 1),
                        Flow.of(conversation, 10).from("flood", 1)));
    }

    private void balancing() {
        add(
                "4 prefix caches, Mooncake trace at 80% of uncached capacity",
                Targets::warmCaches,
                new Setup(Flow.of(mooncake, 0.8).timed(new Flow.InOrder()))
                        .endpoints(4)
                        .withPrefixCaches()
                        .seconds(1_400));
        add(
                "one of 3 endpoints killed at 50% load",
                trial -> Targets.survivesKill(trial, RETURNS_AT),
                new Setup(Flow.of(conversation, 0.5)).endpoints(3).mishap((timeline, server) -> {
                    timeline.after(KILLED_AT, server::kill);
                    timeline.after(RETURNS_AT, server::revive);
                }));
    }

    private void add(String name, Function<Trial, List<Finding>> targets, Setup setup) {
        rows.add(new Scenario(name, setup, targets));
    }
}
