package io.olc.bench.abuse;

import com.nimbusds.jose.JWSAlgorithm;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Issuer;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.function.FailableFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code bin/bench abuse}. */
@Command(
        name = "abuse",
        description =
                "Abuses a gateway with a 256 MiB heap while another tenant calls it, then kills and restarts it. Exits with 1 if that tenant is refused.")
public final class AbuseCommand implements Callable<Integer> {
    private static final String BODY = ChatBody.UNSTREAMED.json("quick", new TokenTotals(2000, 4));
    private static final int MILLIS_BETWEEN_CALLS = 50;
    private static final int TOKENS_AT_ONCE = 500;

    @Option(names = "--tenants", description = "How many tenants the last abuse names in tokens.")
    private int tenants = 40_000;

    @Option(names = "--only", split = ",", paramLabel = "ABUSE", description = "Some of ${COMPLETION-CANDIDATES}.")
    private Set<Abuse> abuses = EnumSet.allOf(Abuse.class);

    private final Table table =
            new Table("abuse", "the abuser's connections", "other tenant's calls", "failed", "slowest, ms");
    private int failures;

    @Override
    public Integer call() throws Exception {
        try (var backends = new BenchRig(List.of("-Xmx2g"));
                var rig = new BenchRig(List.of("-Xmx256m", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"));
                var issuer = new Issuer()) {
            Backend quick = Backend.start(backends, "quick", "--instant");
            Backend slow = Backend.start(backends, "slow", "--tokens-per-second=1");
            Gateway gateway =
                    Gateway.serve(rig, """
                    pools:
                      quick: {endpoints: '%s', models: quick}
                      slow: {endpoints: '%s', models: slow, concurrency: unlimited}
                    """.formatted(quick.url(), slow.url()) + issuer.settings() + Gateway.RULES);
            UnaryOperator<String> tokenOf = tenant -> issuer.authorization(JWSAlgorithm.RS256, tenant, 0);
            byte[] good = Abuse.bytes(Abuse.call(tokenOf.apply("good"), BODY));
            requireServed(gateway, good);
            for (Abuse abuse : abuses) {
                measure(abuse.title, gateway, good, sockets -> abuse.run(sockets, tokenOf));
            }
            measure(
                    String.format(Locale.ROOT, "Tokens of %,d tenants", tenants),
                    gateway,
                    good,
                    sockets -> nameTenants(sockets, tokenOf));
            gateway.process().kill();
            rig.startOlc(
                            "gateway",
                            List.of("serve", "--config", gateway.config().toString()))
                    .awaitReady(gateway.admin().resolve("/health/readiness"));
            requireServed(gateway, good);
            System.out.println(table + "\nIt started again from its state, and served that tenant. "
                    + Machine.describe(rig) + ".");
        }
        return failures == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Map<String, Integer> nameTenants(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
        for (int done = 0; done < tenants; done += TOKENS_AT_ONCE) {
            int first = done;
            sockets.send(
                    Math.min(TOKENS_AT_ONCE, tenants - done),
                    i -> Abuse.bytes(Abuse.call(tokenOf.apply("tenant-" + (first + i)), BODY)));
            sockets.outcomes(true);
        }
        return sockets.outcomes(true);
    }

    private void measure(
            String title,
            Gateway gateway,
            byte[] good,
            FailableFunction<Sockets, Map<String, Integer>, IOException> abuse)
            throws Exception {
        System.err.println(title);
        var abusing = new FutureTask<>(() -> {
            try (var sockets = new Sockets(gateway.url())) {
                return abuse.apply(sockets);
            }
        });
        new Thread(abusing).start();
        long calls = 0;
        long failed = 0;
        long slowestNanos = 0;
        for (; !abusing.isDone(); calls++) {
            long start = System.nanoTime();
            failed += served(gateway, good) ? 0 : 1;
            slowestNanos = Math.max(slowestNanos, System.nanoTime() - start);
            Thread.sleep(MILLIS_BETWEEN_CALLS);
        }
        requireServed(gateway, good);
        failures += (int) failed;
        table.row(
                title,
                abusing.get().toString().replaceAll("[{}]", "").replace("=", ": "),
                calls,
                failed,
                slowestNanos / 1_000_000);
    }

    private static void requireServed(Gateway gateway, byte[] call) throws IOException {
        if (!served(gateway, call)) {
            throw gateway.process().failure("does not serve the other tenant");
        }
    }

    /** On a new connection, which is the harder case. */
    private static boolean served(Gateway gateway, byte[] call) {
        try (var sockets = new Sockets(gateway.url())) {
            sockets.send(1, i -> call);
            return sockets.outcomes(true).containsKey("200");
        } catch (IOException refused) {
            return false;
        }
    }
}
