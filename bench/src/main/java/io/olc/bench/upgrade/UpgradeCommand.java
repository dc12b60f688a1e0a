package io.olc.bench.upgrade;

import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Http;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import io.olc.bench.rig.ScrapedMetrics;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.json.JsonMapper;

/** {@code bin/bench upgrade}. */
@Command(
        name = "upgrade",
        description = {
            "Replaces two replicas of an older jar with this one, in turn, under load and on one Redis.",
            "Exits with 1 if the backend is flooded, or quotas and usage totals then differ from what it served.",
            "Needs Redis 7 or newer."
        })
public final class UpgradeCommand implements Callable<Integer> {
    private static final List<String> JVM_OPTIONS = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1");
    private static final String MODEL = "llama";
    private static final int TENANTS = 3;
    private static final int CALLERS = 24;
    /** Few enough that the callers would fill those of every replica. */
    private static final int SLOTS = 4;

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Parameters(paramLabel = "OLD_JAR", description = "The olc-gateway.jar to upgrade from.")
    private Path oldJar = Path.of("");

    @Option(names = "--calls", description = "Calls between one step and the next.")
    private int callsPerStep = 300;

    private final List<Gateway> serving = new CopyOnWriteArrayList<>();
    private final AtomicLong calls = new AtomicLong();
    private final AtomicLong failures = new AtomicLong();
    private final Table stages = new Table("replicas", "most calls at the backend", "allowed");
    private volatile boolean finished;
    private boolean flooded;

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        BenchRig.require(Redis.PROGRAMS);
        ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
        try (var rig = new BenchRig(JVM_OPTIONS);
                var oldRig = BenchRig.ofJar(JVM_OPTIONS, oldJar)) {
            Backend backend = Backend.start(rig, MODEL, "--tokens-per-second=200");
            String settings = "redis: {url: '%s'}\npools: {main: {endpoints: ['%s'], models: [%s], concurrency: %d}}\n"
                            .formatted(Redis.start(rig).url(), backend.url(), MODEL, SLOTS)
                    + Gateway.tenants(TENANTS)
                    + Gateway.RULES;
            serving.add(Gateway.serve(oldRig, settings));
            serving.add(Gateway.serve(oldRig, settings));
            List<Future<?>> callers = new ArrayList<>();
            for (int i = 0; i < CALLERS; i++) {
                callers.add(threads.submit(this::keepCalling));
            }
            int olds = serving.size();
            for (Gateway old : List.copyOf(serving)) {
                System.err.println("Replacing a replica");
                watch(backend, olds);
                serving.add(Gateway.serve(rig, settings));
                watch(backend, olds--);
                serving.remove(old);
                // As behind a load balancer, calls that were already sent there arrive before it stops.
                awaitCalls(CALLERS, () -> true);
                old.process().stop();
            }
            watch(backend, olds);
            finished = true;
            for (Future<?> caller : callers) {
                caller.get();
            }
            return report(backend.served(), serving.get(0));
        } finally {
            threads.shutdownNow();
        }
    }

    private long keepCalling() throws InterruptedException {
        var random = ThreadLocalRandom.current();
        while (!finished) {
            Object[] replicas = serving.toArray();
            Gateway replica = (Gateway) replicas[random.nextInt(replicas.length)];
            ChatBody kind = random.nextBoolean() ? ChatBody.STREAMED : ChatBody.UNSTREAMED;
            String body = kind.json(MODEL, new TokenTotals(random.nextInt(20, 200), random.nextInt(1, 40)));
            try {
                Http.send(HttpRequest.newBuilder(replica.url().resolve(ChatBody.PATH))
                        .header("Authorization", Gateway.authorization(random.nextInt(TENANTS)))
                        .POST(HttpRequest.BodyPublishers.ofString(body)));
                calls.incrementAndGet();
            } catch (IOException e) {
                if (failures.incrementAndGet() == 1) {
                    System.err.println("A call failed: " + e);
                }
            }
        }
        return calls.get();
    }

    /** An old replica may take the pool's slots for itself alone. The new ones have to share them. */
    private void watch(Backend backend, int olds) throws IOException, InterruptedException {
        int news = serving.size() - olds;
        var most = new AtomicLong();
        awaitCalls(callsPerStep, () -> {
            most.accumulateAndGet(ScrapedMetrics.scrape(backend.url()).sum("vllm:num_requests_running", ""), Math::max);
            return true;
        });
        int allowed = SLOTS * (olds + Math.min(1, news));
        flooded |= most.get() > allowed;
        stages.row(olds + " old, " + news + " new", most.get(), allowed);
    }

    private void awaitCalls(int more, Poll.Condition meanwhile) throws IOException, InterruptedException {
        long enough = calls.get() + more;
        if (!Poll.until(PATIENCE, () -> meanwhile.holds() && calls.get() >= enough)) {
            throw new BenchFailure("The replicas stopped serving; " + failures + " calls failed.");
        }
    }

    private int report(TokenTotals served, Gateway replica) throws IOException, InterruptedException {
        Poll.until(Duration.ofSeconds(15), () -> totals(replica) >= served.total());
        // Before the quotas, since to read one is a call.
        long totals = totals(replica);
        long quotas = 0;
        for (int tenant = 0; tenant < TENANTS; tenant++) {
            quotas += replica.quotaSpent(MODEL, tenant);
        }
        System.out.println(new Table("measure", "count")
                .row("calls served", calls.get())
                .row("calls failed", failures.get())
                .row("tokens that the backend served", served.total())
                .row("tokens in the quotas", quotas)
                .row("tokens in the usage totals", totals));
        System.out.println(stages);
        boolean whole = !flooded && failures.get() == 0 && quotas == served.total() && totals == served.total();
        return whole ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private static long totals(Gateway replica) throws IOException, InterruptedException {
        String usage = Http.send(HttpRequest.newBuilder(replica.admin().resolve("/api/usage")))
                .body();
        return JsonMapper.shared()
                .readTree(usage)
                .path("rows")
                .valueStream()
                .mapToLong(row -> row.path("input_tokens").asLong()
                        + row.path("output_tokens").asLong())
                .sum();
    }
}
