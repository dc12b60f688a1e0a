package io.olc.bench.sessions;

import io.olc.bench.report.Finding;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import io.olc.bench.rig.Runs;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/bench sessions}. */
@Command(
        name = "sessions",
        sortOptions = false,
        description = {
            "What sessions in Redis cost in latency, CPU time and memory, and how a flood affects the others.",
            "Needs Linux, two idle CPUs and Redis 7 or newer. Takes about two and a half minutes."
        })
public final class SessionsCommand implements Callable<Integer> {
    static final String WINDOW_KEYS = "olc:*}:session:*";
    static final String HISTORY_KEYS = "olc:*}:history:*";

    private static final List<String> JVM_OPTIONS = List.of("-Xmx512m");
    private static final String MODEL = "chat";
    private static final String BODY = ChatBody.UNSTREAMED.json(MODEL, new TokenTotals(184, 16));
    private static final List<Integer> CROWDS = List.of(100, 1_000, 5_000);
    private static final int CALLS_PER_SECOND = 2_000;
    private static final int WINDOW_SECONDS = 10;
    private static final String ROOMY = "messages: 10000";
    private static final String ONE_A_SECOND = "messages: " + WINDOW_SECONDS;
    private static final String WITH_HISTORY = "messages: 100, history: true";

    @Mixin
    private Runs runs = new Runs(25, 4, 2);

    @Option(names = "--live", paramLabel = "N", description = "Live sessions for measuring Redis's memory.")
    private int live = 100_000;

    @Option(names = "--prose", paramLabel = "FILE", description = "UTF-8 text to keep as history.")
    private Path prose = Path.of("/usr/share/common-licenses/GPL-3");

    @Override
    public Integer call() throws IOException, InterruptedException {
        runs.check();
        if (live < 1 || live > 1_000_000) {
            throw new BenchFailure("--live must be from 1 to 1,000,000.");
        }
        var conversation = new MadeUpConversation(prose);
        BenchRig.require(Redis.PROGRAMS);
        try (var rig = new BenchRig(JVM_OPTIONS)) {
            Redis redis = Redis.start(rig);
            Backend backend = Backend.start(rig, MODEL, "--instant");
            Gateway gateway =
                    Gateway.start(rig, List.of(backend), 1, """
                    redis: {url: '%s'}
                    sessions: {window: %2$ds, ttl: %2$ds, tokens: 1B, %3$s}
                    """.formatted(redis.url(), WINDOW_SECONDS, ROOMY));
            System.err.println("Warming the gateway");
            new OpenLoad("warm", 5_000, BODY).flatOut(gateway.url(), runs.warmupSeconds);
            // Meanwhile the sessions of the warm-up expire.
            new OpenLoad("chat", CROWDS.get(0), BODY)
                    .atRate(gateway.url(), CALLS_PER_SECOND, WINDOW_SECONDS)
                    .join();
            gateway.awaitRedis();
            long outagesBefore = gateway.outages();

            Map<String, List<Finding>> findings = new LinkedHashMap<>();
            findings.put("latency", latency(gateway, backend, redis));
            findings.put("decisions", decisions(gateway, redis));
            gateway.reconfigure(ROOMY, ONE_A_SECOND);
            findings.put("flood", flood(gateway));
            gateway.reconfigure(ONE_A_SECOND, WITH_HISTORY);
            findings.put(
                    "history",
                    List.of(Finding.atLeast(
                            "smaller than its JSON", conversation.percentSaved(gateway, MODEL, redis), 40, "%")));
            long expiry =
                    System.nanoTime() + Duration.ofSeconds(WINDOW_SECONDS + 1).toNanos();
            findings.put(
                    "Redis",
                    List.of(Finding.none("times the gateway did without it", gateway.outages() - outagesBefore)));
            findings.put("memory", memory(Redis.start(rig)));
            Poll.until(Duration.ofNanos(expiry - System.nanoTime()), () -> keys(redis) == 0);
            findings.put("expiry", List.of(Finding.none("session keys left after the TTL", keys(redis))));
            System.out.printf(
                    "%s%s, Redis %s, %s.%n",
                    Finding.report(findings), Machine.describe(rig), redis.version(), String.join(" ", JVM_OPTIONS));
        }
        return ExitCode.OK;
    }

    private static long keys(Redis redis) throws IOException, InterruptedException {
        return redis.usage(WINDOW_KEYS).keys() + redis.usage(HISTORY_KEYS).keys();
    }

    private List<Finding> latency(Gateway gateway, Backend backend, Redis redis)
            throws IOException, InterruptedException {
        var table = new Table("sessions", "mean added, ms", "p99 added, ms", "errors", "gateway RSS, MB", "Redis, MB");
        var findings = new ArrayList<Finding>();
        for (int sessions : CROWDS) {
            System.err.println("Measuring with sessions: " + sessions);
            var crowd = new OpenLoad("chat", sessions, BODY);
            OpenLoad.Run direct =
                    crowd.atRate(backend.url(), CALLS_PER_SECOND, runs.seconds).join();
            OpenLoad.Run through = crowd.atRate(gateway.url(), CALLS_PER_SECOND, runs.seconds * runs.rounds)
                    .join();
            double added = through.meanMillis() - direct.meanMillis();
            table.row(
                    (long) sessions,
                    added,
                    through.p99Millis() - direct.p99Millis(),
                    through.notServed(),
                    gateway.process().residentBytes() / 1_000_000,
                    redis.usedBytes() / 1e6);
            findings.add(Finding.atMost("mean added, " + sessions + " sessions", added, 2, " ms"));
            findings.add(Finding.none("errors, " + sessions + " sessions", through.notServed()));
        }
        System.out.println(table);
        return findings;
    }

    private List<Finding> decisions(Gateway gateway, Redis redis) throws IOException, InterruptedException {
        System.err.println("Measuring Redis's CPU time");
        var crowd = new OpenLoad("chat", 5_000, BODY);
        Duration before = redis.cpuTime();
        OpenLoad.Run run = crowd.flatOut(gateway.url(), runs.seconds * runs.rounds);
        double perSecond =
                run.nanos().size() * 1e9 / redis.cpuTime().minus(before).toNanos();
        return List.of(
                Finding.atLeast("per Redis CPU-second, settlement included", perSecond, 30_000, ""),
                Finding.none("errors", run.notServed()));
    }

    /** The limit is one call a second. The others keep to half of it. */
    private List<Finding> flood(Gateway gateway) {
        System.err.println("Flooding");
        var others = new OpenLoad("other", 1_000, BODY);
        var flooders = new OpenLoad("flood", 10, BODY);
        int othersRate = 500;
        int floodRate = 10 * 100;
        // Spends the flooders' allowance, and warms the code that refuses them.
        long errors = flooders.flatOut(gateway.url(), runs.seconds).failed();
        var calm = new ArrayList<Double>();
        var flooded = new ArrayList<Double>();
        for (int round = 0; round < runs.rounds; round++) {
            OpenLoad.Run alone =
                    others.atRate(gateway.url(), othersRate, runs.seconds).join();
            var flood = flooders.atRate(gateway.url(), floodRate, runs.seconds);
            OpenLoad.Run beside =
                    others.atRate(gateway.url(), othersRate, runs.seconds).join();
            if (flood.join().refused() == 0) {
                throw new BenchFailure("The flood was not refused.");
            }
            calm.add(alone.p99Millis());
            flooded.add(beside.p99Millis());
            errors += alone.notServed() + beside.notServed() + flood.join().failed();
        }
        var before = new Samples(calm);
        var after = new Samples(flooded);
        String measure = "rise in the others' p99, from " + before.summary() + " to " + after.summary() + " ms";
        return List.of(
                Finding.atMost(measure, 100 * (after.median() / before.median() - 1), 20, "%"),
                Finding.none("errors", errors));
    }

    private List<Finding> memory(Redis empty) throws IOException, InterruptedException {
        System.err.println("Filling a Redis");
        Population.fill(empty, live);
        String measure = "Redis with " + live + " sessions of " + Population.CALLS_EACH + " calls";
        return List.of(Finding.atMost(measure, empty.usedBytes() / 1e6, live / 1e3, " MB"));
    }
}
