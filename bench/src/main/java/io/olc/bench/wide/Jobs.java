package io.olc.bench.wide;

import com.nimbusds.jose.JWSAlgorithm;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Issuer;
import io.olc.bench.wide.ApiShape.Size;
import java.io.IOException;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every row by its name. A row starts what it needs only when it is chosen. */
final class Jobs {
    static final String PLAIN = "chat/small";

    private static final int CALLERS = 8;
    private static final int FEW_TENANTS = 8;
    private static final int MANY_TENANTS = 10_000;
    private static final int SHORT_TURNS = 4;
    private static final int LONG_TURNS = 100;
    private static final int MANY_GROUPS = 100;
    private static final String SESSION = "X-Session-Id";
    private static final String SETTINGS = """
            sessions: {window: 1h, messages: 100k, history: {max-size: 100KiB, max-tenant-size: 4GiB}}
            routes:
              - {id: url, uri: '%s', predicates: [Path=/url/**], filters: [StripPrefix=1, 'AddResponseHeader=X-Via, olc']}
              - {id: pool, uri: 'olc://%s', predicates: [Path=/pool/**], filters: [StripPrefix=1, 'AddResponseHeader=X-Via, olc']}
            """;

    interface Recipe {
        TimedJob prepare() throws IOException, InterruptedException;
    }

    final Map<String, Recipe> byName = new LinkedHashMap<>();
    private final Prose prose = new Prose();
    private final BenchRig rig;
    private final Issuer issuer;
    private final Backend backend;
    private final Gateway few;
    private @Nullable Gateway many;

    Jobs(BenchRig rig, Issuer issuer) throws IOException, InterruptedException {
        this.rig = rig;
        this.issuer = issuer;
        backend = Backend.start(rig, ApiShape.MODEL, "--instant");
        few = usedGateway(FEW_TENANTS);
        addDialects();
        addRoutes();
        addSessions();
        addTokens();
        addAdmin("metrics", admin -> RawRequest.get(admin.resolve("/metrics"), "# TYPE"));
        addAdmin("status", admin -> RawRequest.get(admin.resolve("/api/status"), "\"calls\""));
        addAdmin("status-tenants", admin -> RawRequest.get(admin.resolve("/api/status/tenants"), "capacity"));
        addAdmin("usage", admin -> RawRequest.get(admin.resolve("/api/usage"), "output_tokens"));
        addAdmin("usage-csv", admin -> RawRequest.get(admin.resolve("/api/usage?format=csv"), ApiShape.MODEL));
        addAdmin(
                "explain",
                admin -> RawRequest.post(
                        admin.resolve("/api/explain"),
                        Map.of("tenant", "team-7", "model", ApiShape.MODEL),
                        ApiShape.MODEL));
        byName.put("usage-from-log/small", () -> LogReport.usage(rig, few, 1000));
        byName.put("usage-from-log/large", () -> LogReport.usage(rig, few, 1_000_000));
        byName.put("replay/small", () -> LogReport.replay(rig, few, 1000));
        byName.put("replay/large", () -> LogReport.replay(rig, few, 1_000_000));
        byName.put("team-usage/small", () -> teamUsage(few, FEW_TENANTS));
        byName.put("team-usage/large", () -> teamUsage(many(), MANY_TENANTS));
    }

    /** One that every tenant has called, and so has counters and metrics in. */
    private Gateway usedGateway(int tenants) throws IOException, InterruptedException {
        String settings = Gateway.RULES + issuer.settings() + SETTINGS.formatted(backend.url(), ApiShape.MODEL);
        Gateway gateway = Gateway.start(rig, List.of(backend), tenants, settings);
        RawRequest chat = chat(gateway.url(), Size.SMALL);
        new Callers(CALLERS, (caller, turn) -> chat.by(Gateway.authorization((int) turn * CALLERS + caller)))
                .callTimes(tenants / CALLERS);
        return gateway;
    }

    private Gateway many() throws IOException, InterruptedException {
        if (many == null) {
            many = usedGateway(MANY_TENANTS);
        }
        return many;
    }

    private RawRequest chat(URI base, Size size) {
        return ApiShape.CHAT.ask(base, prose, size, false);
    }

    private void add(String name, RawRequest ask) {
        add(name, (caller, turn) -> ask);
    }

    private void add(String name, Callers.Script script) {
        byName.put(name, () -> new TimedJob.Served(few.process(), new Callers(CALLERS, script)));
    }

    private void addDialects() {
        for (ApiShape dialect : ApiShape.values()) {
            for (Size size : Size.values()) {
                String name = ApiShape.word(dialect) + "%s/" + ApiShape.word(size);
                add(name.formatted(""), dialect.ask(few.url(), prose, size, false));
                if (dialect.streams()) {
                    add(name.formatted("-stream"), dialect.ask(few.url(), prose, size, true));
                }
            }
        }
    }

    private void addRoutes() {
        for (String route : List.of("url", "pool")) {
            URI base = few.url().resolve("/" + route);
            for (Size size : Size.values()) {
                add("route-" + route + "/" + ApiShape.word(size), chat(base, size));
            }
            add("route-" + route + "-stream/large", ApiShape.CHAT.ask(base, prose, Size.LARGE, true));
        }
    }

    private void addSessions() {
        // This API has no history, so only the session's limits apply.
        RawRequest completion = ApiShape.COMPLETIONS.ask(few.url(), prose, Size.SMALL, false);
        add("session/small", (caller, turn) -> completion.with(SESSION, "limited-" + caller + "-" + turn / LONG_TURNS));
        add(
                "history/small",
                (caller, turn) -> chat(few.url(), Size.SMALL).with(SESSION, caller + "-" + turn / SHORT_TURNS));
        add(
                "history-stream/small",
                (caller, turn) -> ApiShape.CHAT
                        .ask(few.url(), prose, Size.SMALL, true)
                        .with(SESSION, "stream-" + caller + "-" + turn / SHORT_TURNS));
        byName.put("history/large", () -> {
            var callers = new Callers(
                    CALLERS, (caller, turn) -> chat(few.url(), Size.SMALL).with(SESSION, "long-" + caller));
            callers.callTimes(LONG_TURNS);
            return new TimedJob.Served(few.process(), callers);
        });
    }

    private void addTokens() {
        RawRequest chat = chat(few.url(), Size.SMALL);
        add("jwt/small", chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", 0)));
        add("jwt/large", chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", MANY_GROUPS)));
        add("jwt-new-rs256/small", (caller, turn) -> chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", 0)));
        add("jwt-new-es256/small", (caller, turn) -> chat.by(issuer.authorization(JWSAlgorithm.ES256, "team-0", 0)));
    }

    private void addAdmin(String name, Function<URI, RawRequest> ask) {
        byName.put(name + "/small", () -> admin(few, ask));
        byName.put(name + "/large", () -> admin(many(), ask));
    }

    /** Each tenant asks in turn: a few get their cached report, and many have theirs read afresh. */
    private static TimedJob teamUsage(Gateway gateway, int tenants) {
        RawRequest ask = RawRequest.get(gateway.url().resolve("/olc/usage"), "\"tags\"");
        return new TimedJob.Served(
                gateway.process(),
                new Callers(1, (caller, turn) -> ask.by(Gateway.authorization((int) (turn % tenants)))));
    }

    private static TimedJob admin(Gateway gateway, Function<URI, RawRequest> ask) {
        RawRequest same = ask.apply(gateway.admin());
        return new TimedJob.Served(gateway.process(), new Callers(1, (caller, turn) -> same));
    }
}
