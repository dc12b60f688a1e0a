package io.olc.bench.wide;

import com.nimbusds.jose.JWSAlgorithm;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Issuer;
import io.olc.bench.rig.Rig;
import io.olc.bench.wide.Dialect.Size;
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
        Job prepare() throws IOException, InterruptedException;
    }

    final Map<String, Recipe> byName = new LinkedHashMap<>();
    private final Prose prose = new Prose();
    private final Rig rig;
    private final Issuer issuer;
    private final Backend backend;
    private final Gateway few;
    private @Nullable Gateway many;

    Jobs(Rig rig, Issuer issuer) throws IOException, InterruptedException {
        this.rig = rig;
        this.issuer = issuer;
        backend = Backend.start(rig, Dialect.MODEL, "--instant");
        few = usedGateway(FEW_TENANTS);
        addDialects();
        addRoutes();
        addSessions();
        addTokens();
        addAdmin("metrics", admin -> Ask.get(admin.resolve("/metrics"), "# TYPE"));
        addAdmin("status", admin -> Ask.get(admin.resolve("/api/status"), "\"calls\""));
        addAdmin("status-tenants", admin -> Ask.get(admin.resolve("/api/status/tenants"), "capacity"));
        addAdmin("usage", admin -> Ask.get(admin.resolve("/api/usage"), "output_tokens"));
        addAdmin("usage-csv", admin -> Ask.get(admin.resolve("/api/usage?format=csv"), Dialect.MODEL));
        addAdmin(
                "explain",
                admin -> Ask.post(
                        admin.resolve("/api/explain"),
                        Map.of("tenant", "team-7", "model", Dialect.MODEL),
                        Dialect.MODEL));
        byName.put("usage-from-log/small", () -> new LogReport(rig, few, 1000));
        byName.put("usage-from-log/large", () -> new LogReport(rig, few, 1_000_000));
    }

    /** One that every tenant has called, and so has counters and metrics in. */
    private Gateway usedGateway(int tenants) throws IOException, InterruptedException {
        String settings = Gateway.RULES + issuer.settings() + SETTINGS.formatted(backend.url(), Dialect.MODEL);
        Gateway gateway = Gateway.start(rig, List.of(backend), tenants, settings);
        Ask chat = chat(gateway.url(), Size.SMALL);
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

    private Ask chat(URI base, Size size) {
        return Dialect.CHAT.ask(base, prose, size, false);
    }

    private void add(String name, Ask ask) {
        add(name, (caller, turn) -> ask);
    }

    private void add(String name, Callers.Script script) {
        byName.put(name, () -> new Job.Served(few.process(), new Callers(CALLERS, script)));
    }

    private void addDialects() {
        for (Dialect dialect : Dialect.values()) {
            for (Size size : Size.values()) {
                String name = Dialect.word(dialect) + "%s/" + Dialect.word(size);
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
                add("route-" + route + "/" + Dialect.word(size), chat(base, size));
            }
            add("route-" + route + "-stream/large", Dialect.CHAT.ask(base, prose, Size.LARGE, true));
        }
    }

    private void addSessions() {
        // This API has no history, so only the session's limits apply.
        Ask completion = Dialect.COMPLETIONS.ask(few.url(), prose, Size.SMALL, false);
        add("session/small", (caller, turn) -> completion.with(SESSION, "limited-" + caller + "-" + turn / LONG_TURNS));
        add(
                "history/small",
                (caller, turn) -> chat(few.url(), Size.SMALL).with(SESSION, caller + "-" + turn / SHORT_TURNS));
        add(
                "history-stream/small",
                (caller, turn) -> Dialect.CHAT
                        .ask(few.url(), prose, Size.SMALL, true)
                        .with(SESSION, "stream-" + caller + "-" + turn / SHORT_TURNS));
        byName.put("history/large", () -> {
            var callers = new Callers(
                    CALLERS, (caller, turn) -> chat(few.url(), Size.SMALL).with(SESSION, "long-" + caller));
            callers.callTimes(LONG_TURNS);
            return new Job.Served(few.process(), callers);
        });
    }

    private void addTokens() {
        Ask chat = chat(few.url(), Size.SMALL);
        add("jwt/small", chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", 0)));
        add("jwt/large", chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", MANY_GROUPS)));
        add("jwt-new-rs256/small", (caller, turn) -> chat.by(issuer.authorization(JWSAlgorithm.RS256, "team-0", 0)));
        add("jwt-new-es256/small", (caller, turn) -> chat.by(issuer.authorization(JWSAlgorithm.ES256, "team-0", 0)));
    }

    private void addAdmin(String name, Function<URI, Ask> ask) {
        byName.put(name + "/small", () -> admin(few, ask));
        byName.put(name + "/large", () -> admin(many(), ask));
    }

    private static Job admin(Gateway gateway, Function<URI, Ask> ask) {
        Ask same = ask.apply(gateway.admin());
        return new Job.Served(gateway.process(), new Callers(1, (caller, turn) -> same));
    }
}
