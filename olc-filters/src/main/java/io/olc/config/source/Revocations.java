package io.olc.config.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.config.section.Names;
import io.olc.config.section.TenantsReader;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Value;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.Secret;
import io.olc.model.settings.TenantConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a refused file takes away all the same. Whatever it cannot read takes nothing away, and nothing is added. */
public final class Revocations {
    private static final Logger log = LoggerFactory.getLogger(Revocations.class);

    private final Section file;
    private final Set<String> tenants = new HashSet<>();
    private final Set<String> topLevel = new HashSet<>();
    private final Set<String> hashes = new HashSet<>();
    /** By tenant, the keys that an unreadable entry could stand for. */
    private final Map<String, List<Predicate<TenantConfig.Key>>> unreadable = new HashMap<>();

    public Revocations(Value root) {
        file = root.section("admin", "tenants", "keys-file", "jwt");
        root.read(value -> value.entries().stream()
                        .map(entry -> entry.key().written())
                        .toList())
                .ifPresent(topLevel::addAll);
        addMisplacedKeys(root);
        for (Value.Entry tenant : file.get("tenants", Value::entries).orElse(List.of())) {
            String name = tenant.key().read(Names::nameOrGlob).orElse("");
            List<Predicate<TenantConfig.Key>> doubts = unreadable.computeIfAbsent(name, absent -> new ArrayList<>());
            tenants.add(name);
            if (!tenant.value().read(value -> readKeys(value, doubts)).orElse(false)) {
                doubts.add(key -> true);
            }
        }
    }

    /** A key that is still anywhere in the file, as after a slip of indentation, has not been removed. */
    private void addMisplacedKeys(Value value) {
        value.read(TenantsReader::hashOfEntry).ifPresent(hashes::add);
        if (value.isMapping()) {
            value.read(Value::entries).ifPresent(entries -> entries.forEach(entry -> addMisplacedKeys(entry.value())));
        } else if (!value.isScalar()) {
            value.read(Value::items).ifPresent(items -> items.forEach(this::addMisplacedKeys));
        }
    }

    /** Nor has one that has moved to the keys file. False if a new keys file cannot be read, and so may have any. */
    private boolean addMovedKeys(GatewayConfig current) {
        Path path = file.get("keys-file", Scalars::path).orElse(null);
        try {
            if (path != null) {
                hashes.addAll(KeyList.possibleHashes(new String(new FileSource(path).read(), UTF_8)));
            }
            return path != null || !file.has("keys-file");
        } catch (IOException unread) {
            return Objects.equals(path, current.identity().keysFile());
        }
    }

    /** False if it is not known which entries the tenant has. */
    private boolean readKeys(Value value, List<Predicate<TenantConfig.Key>> doubts) {
        int reported = value.problems().reported();
        Section tenant = value.section("keys", "models", "priority", "weight");
        boolean wellFormed = value.problems().reported() == reported;
        for (Value entry : tenant.get("keys", keys -> keys.isBlank() ? List.<Value>of() : keys.items())
                .orElse(List.of())) {
            entry.read(TenantsReader::hashOfEntry).ifPresentOrElse(hashes::add, () -> doubts.add(couldBe(entry)));
        }
        return wellFormed;
    }

    private static Predicate<TenantConfig.Key> couldBe(Value entry) {
        Optional<String> id = entry.read(value -> value.section("id")).flatMap(key -> key.get("id", Names::name));
        return key -> id.map(key.id()::equals).orElseGet(() -> key.sha256().startsWith(key.id()));
    }

    /** What is in force, without what the file no longer has. */
    GatewayConfig from(GatewayConfig current) {
        Secret token = file.get("admin", admin -> admin.section("token"))
                .flatMap(admin -> admin.get("token", Scalars::credential))
                .filter(next -> !next.value().isEmpty())
                .orElse(current.adminToken());
        if (tenants.isEmpty() || current.tenants().isEmpty() || !addMovedKeys(current)) {
            return current.withAccess(token, current.tenants(), current.identity());
        }
        List<TenantConfig> all =
                current.tenants().stream().map(this::withKeysLeft).toList();
        List<TenantConfig> left = all.stream()
                .filter(tenant -> tenants.contains(tenant.name())
                        || topLevel.contains(tenant.name())
                        // A name that cannot be read may be this glob, mistyped.
                        || (tenant.isGlob() && tenants.contains(""))
                        || !tenant.keys().isEmpty())
                .toList();
        IdentityConfig identity = current.identity();
        // With no tenant at all, anyone would be let in.
        return current.withAccess(
                token,
                left.isEmpty() ? all : left,
                new IdentityConfig(
                        file.has("keys-file") && !left.isEmpty() ? identity.keysFile() : null,
                        file.has("jwt") && !left.isEmpty() ? identity.jwt() : null,
                        identity.leftToKeysFile()));
    }

    private TenantConfig withKeysLeft(TenantConfig tenant) {
        List<TenantConfig.Key> left = new ArrayList<>();
        for (TenantConfig.Key key : tenant.keys()) {
            if (hashes.contains(key.sha256())) {
                left.add(key);
            } else if (unreadable.getOrDefault(tenant.name(), List.of()).stream()
                    .anyMatch(entry -> entry.test(key))) {
                log.warn(
                        "Key {} of {} stays in force, since an entry that cannot be read may stand for it",
                        key.id(),
                        tenant.name());
                left.add(key);
            } else {
                log.warn("Key {} of {} is revoked, although the rest of the file is refused", key.id(), tenant.name());
            }
        }
        return new TenantConfig(tenant.name(), List.copyOf(left), tenant.models(), tenant.priority(), tenant.weight());
    }
}
