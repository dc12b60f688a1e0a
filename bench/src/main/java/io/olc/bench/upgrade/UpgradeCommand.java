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
            "Exits with 1 unless quotas and usage totals then equal what the backend served. Needs Redis 7 or newer."
        })
public final class UpgradeCommand implements Callable<Integer> {
    private static final List<String> JVM_OPTIONS = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1");
    private static final String MODEL = "llama";
    private static final int TENANTS = 3;
    private static final int CALLERS = 24;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Parameters(paramLabel = "OLD_JAR", description = "The olc-gateway.jar to upgrade from.")
    private Path oldJar = Path.of("");

    @Option(names = "--calls", description = "Calls between one step and the next.")
    private int callsPerStep = 300;

    private final List<Gateway> serving = new CopyOnWriteArrayList<>();
    private final AtomicLong calls = new AtomicLong();
    private final AtomicLong failures = new AtomicLong();
    private volatile boolean finished;

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        BenchRig.require(Redis.PROGRAMS);
        ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
        try (var rig = new BenchRig(JVM_OPTIONS);
                var oldRig = new BenchRig(JVM_OPTIONS, oldCommand())) {
            List<Backend> backend = List.of(Backend.start(rig, MODEL, "--tokens-per-second=50"));
            String settings = "redis: {url: '" + Redis.start(rig).url() + "'}\n" + Gateway.RULES;
            serving.add(Gateway.start(oldRig, backend, TENANTS, settings));
            serving.add(Gateway.start(oldRig, backend, TENANTS, settings));
            List<Future<?>> callers = new ArrayList<>();
            for (int i = 0; i < CALLERS; i++) {
                callers.add(threads.submit(this::keepCalling));
            }
            for (Gateway old : List.copyOf(serving)) {
                System.err.println("Replacing a replica");
                awaitCalls();
                serving.add(Gateway.start(rig, backend, TENANTS, settings));
                awaitCalls();
                serving.remove(old);
                // As behind a load balancer, calls that were already sent there arrive before it stops.
                awaitCalls(CALLERS);
                old.process().stop();
            }
            awaitCalls();
            finished = true;
            for (Future<?> caller : callers) {
                caller.get();
            }
            return report(backend.get(0).served(), serving.get(0));
        } finally {
            threads.shutdownNow();
        }
    }

    private List<String> oldCommand() {
        var command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(JVM_OPTIONS);
        command.addAll(List.of("-jar", oldJar.toAbsolutePath().toString()));
        return command;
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

    private void awaitCalls() throws IOException, InterruptedException {
        awaitCalls(callsPerStep);
    }

    private void awaitCalls(int more) throws IOException, InterruptedException {
        long enough = calls.get() + more;
        if (!Poll.until(PATIENCE, () -> calls.get() >= enough)) {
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
        boolean whole = failures.get() == 0 && quotas == served.total() && totals == served.total();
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
