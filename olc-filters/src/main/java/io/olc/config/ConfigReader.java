package io.olc.config;

import io.olc.config.section.Addresses;
import io.olc.config.section.AliasesReader;
import io.olc.config.section.CorsReader;
import io.olc.config.section.Declared;
import io.olc.config.section.IdentityReader;
import io.olc.config.section.Names;
import io.olc.config.section.NotifyReader;
import io.olc.config.section.PoolsReader;
import io.olc.config.section.PricesReader;
import io.olc.config.section.RedisReader;
import io.olc.config.section.RoutesReader;
import io.olc.config.section.RulesReader;
import io.olc.config.section.SessionsReader;
import io.olc.config.section.TagsReader;
import io.olc.config.section.TenantsReader;
import io.olc.config.section.TlsReader;
import io.olc.config.section.TracingReader;
import io.olc.config.source.Revocations;
import io.olc.config.source.SourceContents;
import io.olc.config.yaml.PastedText;
import io.olc.config.yaml.Placeholders;
import io.olc.config.yaml.Problems;
import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Value;
import io.olc.config.yaml.YamlTree;
import io.olc.model.Digests;
import io.olc.model.settings.Address;
import io.olc.model.settings.AliasConfig;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.RouteConfig;
import io.olc.model.settings.TagSource;
import io.olc.model.settings.TenantConfig;
import io.olc.model.settings.UsageLogTarget;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.yaml.snakeyaml.nodes.Node;

/** Turns a configuration file into a {@link GatewayConfig}, or says everything that is wrong with it. */
public final class ConfigReader {
    private static final long DEFAULT_MAX_BODY_BYTES = 32L << 20;
    private static final int HASH_LENGTH = 12;
    private static final Map<String, String> HOST_SETTINGS = Map.of(
            "listen",
            "server.address and server.port",
            "admin",
            "management.*",
            "drain",
            "spring.lifecycle.timeout-per-shutdown-phase",
            "tls",
            "server.ssl.*",
            "tracing",
            "management.tracing.*");

    private final Map<String, String> environment;
    private final DefaultListeners defaults;
    private final boolean secretsRequired;
    private final boolean embedded;

    public ConfigReader(Map<String, String> environment) {
        this(environment, true, false);
    }

    private ConfigReader(Map<String, String> environment, boolean secretsRequired, boolean embedded) {
        this.embedded = embedded;
        this.environment = Map.copyOf(environment);
        this.defaults = DefaultListeners.in(environment);
        this.secretsRequired = secretsRequired;
    }

    /**
     * A reader that passes over encrypted values, and any whose variable or file is missing. Its result lacks those values, so it is
     * good for checking and not for serving.
     */
    public static ConfigReader withoutSecrets(Map<String, String> environment) {
        return new ConfigReader(environment, false, false);
    }

    /** The variables that it fills in. */
    public Map<String, String> environment() {
        return environment;
    }

    /** A reader for an application that has its own listener and routes. */
    public ConfigReader embedded() {
        return new ConfigReader(environment, secretsRequired, true);
    }

    /**
     * Reads the source and the files that it names, and reaches nothing else.
     *
     * @throws ConfigException with every problem, in line order
     */
    public GatewayConfig read(ConfigSource source) {
        return read(source, new SourceContents());
    }

    public GatewayConfig read(ConfigSource source, SourceContents snapshot) {
        String text = text(source, snapshot);
        Value root = root(source, text, snapshot);
        String hash = Digests.sha256Hex(text).substring(0, HASH_LENGTH);
        Optional<GatewayConfig> config = root.read(value -> gateway(source.name(), hash, value));
        root.problems().throwIfAny();
        return config.orElseThrow();
    }

    /** Empty if the file does not parse. */
    public Optional<Revocations> revocations(ConfigSource source, SourceContents snapshot) {
        try {
            return root(source, text(source, snapshot), snapshot).read(Revocations::new);
        } catch (ConfigException e) {
            return Optional.empty();
        }
    }

    private static String text(ConfigSource source, SourceContents snapshot) {
        try {
            return PastedText.tidy(snapshot.text(source));
        } catch (IOException e) {
            throw new ConfigException(source.name(), 0, String.valueOf(e.getMessage()));
        }
    }

    private Value root(ConfigSource source, String text, SourceContents snapshot) {
        Node tree = YamlTree.parse(source.name(), text);
        return new Value(
                tree,
                0,
                "",
                false,
                new Problems(source.name()),
                new Placeholders(environment, snapshot, secretsRequired));
    }

    private GatewayConfig gateway(String source, String hash, Value root) {
        Section file = root.section(
                "listen",
                "admin",
                "mode",
                "time-zone",
                "state-dir",
                "usage-log",
                "trusted-proxies",
                "max-body",
                "drain",
                "tls",
                "cors",
                "redis",
                "pools",
                "aliases",
                "routes",
                "tenants",
                "keys-file",
                "jwt",
                "tags",
                "record-tags",
                "rules",
                "sessions",
                "tracing",
                "prices",
                "notify");
        Optional<Address> listen =
                file.has("listen") ? file.get("listen", Addresses::listener) : Optional.of(defaults.calls());
        Optional<Section> admin = file.get("admin", value -> value.section("listen", "token"));
        Optional<Address> adminListen =
                file.has("admin") ? admin.flatMap(this::adminListen) : Optional.of(defaults.admin());
        listen.map(Address::port)
                .filter(port -> port != 0 && adminListen.map(Address::port).equals(Optional.of(port)))
                .ifPresent(port -> file.forbid(
                        file.has("listen") ? "listen" : "admin", "listen and admin.listen both use port " + port));

        // Each part is read after the parts that it can refer to.
        Declared declared = Declared.none(file.has("tenants"));
        if (embedded) {
            declared.routes().markIncomplete();
            HOST_SETTINGS.forEach((key, property) -> file.forbid(key, "is the application's to set, with " + property));
        }
        IdentityConfig identity = IdentityReader.read(file, declared);
        var tagsReader = new TagsReader(declared, file.has("jwt"));
        var poolsReader = new PoolsReader(declared);
        List<PoolConfig> pools = declaring(file, "pools", poolsReader::read, declared.pools(), declared.models())
                .orElse(List.of());
        List<RouteConfig> routes = file.list("routes", new RoutesReader(declared)::route);
        List<TenantConfig> tenants = declaring(
                        file,
                        "tenants",
                        new TenantsReader(declared, !IdentityReader.isUsed(file))::read,
                        declared.tenants(),
                        declared.keys())
                .orElse(List.of());
        Map<String, List<TagSource>> tags =
                declaring(file, "tags", tagsReader::read, declared.tags()).orElse(Map.of());
        if (!embedded && isEmpty(file, "pools") && isEmpty(file, "routes")) {
            root.report("the file needs pools or routes");
        }
        List<AliasConfig> aliases =
                file.get("aliases", new AliasesReader(declared.models())::read).orElse(List.of());
        var prices = new PricesReader(file, declared.models(), pools, aliases);
        return new GatewayConfig(
                source,
                hash,
                listen.orElse(defaults.calls()),
                adminListen.orElse(defaults.admin()),
                admin.flatMap(section -> section.get("token", token -> Scalars.credential(token.asSecret())))
                        .filter(token -> !token.value().isEmpty())
                        .orElse(null),
                file.get("mode", mode -> Scalars.word(mode, Mode.class)).orElse(Mode.ENFORCE),
                file.get("time-zone", Scalars::timeZone).orElse(ZoneId.of("UTC")),
                file.get("state-dir", Scalars::path).orElse(Path.of("./olc-data")),
                file.get("usage-log", ConfigReader::usageLog).orElse(new UsageLogTarget.Stdout()),
                file.list("trusted-proxies", Addresses::range),
                file.get("max-body", Quantities::bodySize).orElse(DEFAULT_MAX_BODY_BYTES),
                file.get("drain", drain -> Quantities.duration(drain, 0)).orElse(Duration.ofMinutes(10)),
                pools,
                aliases,
                routes,
                tenants,
                tags,
                file.list("record-tags", tagsReader::recorded).stream()
                        .distinct()
                        .toList(),
                file.list("rules", new RulesReader(declared, prices, file.has("redis"))::rule),
                file.get("redis", RedisReader::read).orElse(null),
                file.get("sessions", new SessionsReader(declared, tagsReader)::read)
                        .orElse(null),
                // By now every reference to a key or a tenant has been read.
                new IdentityConfig(identity.keysFile(), identity.jwt(), declared.leftToKeysFile()),
                file.get("tls", TlsReader::listener).orElse(null),
                file.get("cors", CorsReader::origins).orElse(List.of()),
                file.get("tracing", TracingReader::read).orElse(GatewayConfig.Tracing.UNSET),
                prices.prices(),
                file.get("notify", NotifyReader::read).orElse(null));
    }

    /** If a part cannot be read at all, references to the names in it are not errors too. */
    private static <T> Optional<T> declaring(Section file, String key, Function<Value, T> reader, Names... names) {
        Optional<T> part = file.get(key, reader);
        if (part.isEmpty() && file.has(key)) {
            List.of(names).forEach(Names::markIncomplete);
        }
        return part;
    }

    private static boolean isEmpty(Section file, String key) {
        return !file.has(key) || file.get(key, Value::isEmptyCollection).orElse(false);
    }

    private Optional<Address> adminListen(Section admin) {
        return admin.has("listen") ? admin.get("listen", Addresses::listener) : Optional.of(defaults.admin());
    }

    private static UsageLogTarget usageLog(Value value) {
        return switch (Scalars.lowerCase(value)) {
            case "stdout" -> new UsageLogTarget.Stdout();
            case "off" -> new UsageLogTarget.Off();
            case "true", "false", "yes", "no", "on", "none", "stderr" ->
                throw value.isNot("stdout, off or a path; for a file of that name, put ./ before it");
            default -> new UsageLogTarget.File(Scalars.path(value));
        };
    }
}
