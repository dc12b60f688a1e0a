package io.olc.app.admin;

import static io.olc.app.admin.AdminException.badRequest;
import static java.util.Objects.requireNonNullElse;

import io.olc.app.admin.KeyBodies.Backup;
import io.olc.app.admin.KeyBodies.Create;
import io.olc.app.admin.KeyBodies.Export;
import io.olc.app.admin.KeyBodies.Imported;
import io.olc.app.admin.KeyBodies.Listing;
import io.olc.app.admin.KeyBodies.Made;
import io.olc.app.admin.KeyBodies.Rotate;
import io.olc.app.admin.KeyBodies.Row;
import io.olc.boot.LiveConfig;
import io.olc.config.ConfigException;
import io.olc.config.yaml.Expiry;
import io.olc.model.Digests;
import io.olc.model.Tags;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.TenantConfig;
import io.olc.tenant.CreatedKey;
import io.olc.tenant.CreatedKeys;
import io.olc.tenant.KeyStorage;
import io.olc.tenant.KnownKey;
import io.olc.tenant.Tenants;
import java.io.IOException;
import java.text.Normalizer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists and changes created keys, and logs each change with who asked for it. Every method blocks. */
final class KeyDesk {
    private static final Logger log = LoggerFactory.getLogger(KeyDesk.class);
    private static final int PAGE = 5000;

    private final LiveConfig config;
    private final KeyStorage storage;
    private final CreatedKeys keys;

    KeyDesk(LiveConfig config, KeyStorage storage) {
        this.config = config;
        this.storage = storage;
        this.keys = storage.keys();
    }

    synchronized Made create(Create asked, String who) {
        requireKeyed();
        String tenant = tenantName(requireNonNullElse(asked.tenant(), ""));
        requireTenant(tenant);
        String name = StringUtils.stripToNull(asked.name());
        if (StringUtils.length(name) > CreatedKey.MAX_NAME_CHARS) {
            throw badRequest("The name may have " + CreatedKey.MAX_NAME_CHARS + " characters.");
        }
        Instant expires = expiry(asked.expires());
        requireCurrent();
        requireRoom(1);
        String secret = CreatedKey.newSecret();
        var key = new CreatedKey(Digests.sha256Hex(secret), tenant, keys.now(), expires, null, null, name);
        store(
                List.of(key),
                "Creation of " + named(key) + ", expiring " + requireNonNullElse(expires, "never"),
                who,
                "");
        return new Made(key.id(), secret, tenant, expires, null);
    }

    synchronized Made rotate(String id, Rotate asked, String who) {
        requireKeyed();
        String overlap = asked.overlap();
        if (overlap == null) {
            throw badRequest("Give the overlap, for which the old key goes on working, such as 24h or 0s.");
        }
        Instant retires = keys.now().plus(typed(() -> Expiry.duration("overlap", overlap)));
        Instant expires = expiry(asked.expires());
        requireCurrent();
        KnownKey known = find(id);
        CreatedKey old = known.key();
        if (old.revoked() != null) {
            throw new AdminException(409, "Key " + id + " was revoked. Create a new one.");
        }
        requireTenant(old.tenant());
        requireUnnamed(id);
        requireRoom(1);
        if (asked.expires() == null && old.expires() != null) {
            expires = keys.now().plus(Duration.between(old.created(), old.expires()));
        }
        String secret = CreatedKey.newSecret();
        var key = new CreatedKey(Digests.sha256Hex(secret), old.tenant(), keys.now(), expires, null, null, old.name());
        CreatedKey retiring = old.retiring(retires);
        store(
                List.of(key, retiring),
                "Rotation of " + named(old) + ", which ends at " + retiring.ends() + ", to " + key.id(),
                who,
                "");
        return new Made(
                key.id(), secret, key.tenant(), expires, rows(List.of(known)).get(0));
    }

    synchronized Row revoke(String id, String who) {
        requireLoaded();
        KnownKey known = find(id);
        // A leaked key must not go on working here for want of storage.
        CreatedKey key = keys.merge(known.key().revoking(keys.now())).key();
        store(
                List.of(key),
                "Revocation of " + named(key),
                who,
                " This replica refuses the key already, and stores that when it can. Repeat the request until it succeeds.");
        return rows(List.of(known)).get(0);
    }

    synchronized Imported restore(Backup backup, String who) {
        requireKeyed();
        List<CreatedKey> given = backup.keys();
        if (given == null
                || backup.exported() == null
                || given.size() > KeyBodies.MAX_IMPORTED
                || given.stream().anyMatch(Objects::isNull)) {
            throw badRequest(
                    "Send 'exported' and at most " + KeyBodies.MAX_IMPORTED + " 'keys', as an export has them.");
        }
        if (backup.exported().isBefore(keys.now().minus(CreatedKey.ENDS_KEPT))) {
            throw badRequest("The backup is over " + CreatedKey.ENDS_KEPT.toDays()
                    + " days old, so it could bring back keys whose revocation is forgotten.");
        }
        requireCurrent();
        List<CreatedKey> changed = new ArrayList<>();
        int stayEnded = 0;
        for (CreatedKey key : given) {
            KnownKey known = keys.withHash(key.sha256());
            CreatedKey merged = known == null ? key : known.key().mergedWith(key);
            if (known != null && !known.key().tenant().equals(key.tenant())) {
                throw new AdminException(409, "Key " + key.id() + " belongs to another tenant than the backup says.");
            }
            if (known == null || !merged.equals(known.key())) {
                changed.add(merged);
            }
            stayEnded += merged.cutShort() && !key.cutShort() ? 1 : 0;
        }
        requireRoom(changed.stream()
                .filter(key -> keys.withHash(key.sha256()) == null)
                .count());
        if (!changed.isEmpty()) {
            store(
                    changed,
                    "Import of " + changed.stream().map(CreatedKey::id).collect(Collectors.joining(" ")),
                    who,
                    "");
        }
        return new Imported(changed.size(), stayEnded);
    }

    Listing list(@Nullable String tenant, boolean withRevoked, String after) {
        requireLoaded();
        String name = tenant == null ? null : tenantName(tenant);
        List<KnownKey> page = page(
                after,
                key -> (withRevoked || key.revoked() == null)
                        && (name == null || key.tenant().equals(name)));
        return new Listing(rows(page), next(page), !keys.current());
    }

    Export export(String after) {
        requireLoaded();
        List<KnownKey> page = page(after, key -> true);
        return new Export(
                new Backup(keys.now(), page.stream().map(KnownKey::key).toList()), next(page), !keys.current());
    }

    private List<KnownKey> page(String after, Predicate<CreatedKey> wanted) {
        return keys.all()
                .filter(known -> known.id().compareTo(after) > 0 && wanted.test(known.key()))
                .sorted(Comparator.comparing(KnownKey::id))
                .limit(PAGE)
                .toList();
    }

    private static @Nullable String next(List<KnownKey> page) {
        return page.size() < PAGE ? null : page.get(PAGE - 1).id();
    }

    /** With their last use on any replica. */
    private List<Row> rows(List<KnownKey> of) {
        try {
            storage.mergeUses(of);
        } catch (IOException e) {
            log.debug("Showing only the uses that this replica knows", e);
        }
        return of.stream().map(this::row).toList();
    }

    private Row row(KnownKey known) {
        CreatedKey key = known.key();
        return new Row(
                known.id(),
                key.tenant(),
                state(key),
                key.created(),
                key.ends(),
                key.revoked(),
                known.lastUse(),
                key.name());
    }

    private String state(CreatedKey key) {
        Instant ends = key.ends();
        if (key.revoked() != null) {
            return "revoked";
        }
        if (ends != null && !ends.isAfter(keys.now())) {
            return "expired";
        }
        if (!hasTenant(key.tenant())) {
            return "no-tenant";
        }
        return key.retires() == null ? "active" : "retiring";
    }

    private void store(List<CreatedKey> changed, String what, String who, String advice) {
        try {
            storage.add(changed);
            log.warn("{}, {}: done", what, who);
        } catch (IOException e) {
            log.warn("{}, {}: not confirmed, since {}", what, who, e.getMessage());
            throw new AdminException(503, "The change is not known to be stored: " + e.getMessage() + "." + advice);
        }
    }

    private static String named(CreatedKey key) {
        return key.id() + " of tenant " + AdminJson.MAPPER.writeValueAsString(key.tenant());
    }

    private KnownKey find(String id) {
        // People give the key itself where its id belongs, so it is not quoted.
        return keys.withId(id)
                .orElseThrow(() -> keys.current()
                        ? new AdminException(
                                404, "No created key has that id. A key in the file or in keys-file is changed there.")
                        : new AdminException(503, "This replica knows no key of that id, and Redis is away."));
    }

    /** The file's names are in this form. */
    private static String tenantName(String typed) {
        return Normalizer.normalize(typed.strip(), Normalizer.Form.NFC);
    }

    private @Nullable Instant expiry(@Nullable String text) {
        return text == null || text.strip().equalsIgnoreCase("never")
                ? null
                : typed(() -> Expiry.after(keys.now(), "expires", text));
    }

    private static <T> T typed(Supplier<T> reader) {
        try {
            return reader.get();
        } catch (ConfigException e) {
            throw badRequest(String.valueOf(e.getMessage()));
        }
    }

    private boolean hasTenant(String tenant) {
        Tenants tenants = config.get().tenants();
        return !tenants.open() && tenants.table().entryOf(tenant) != null;
    }

    private void requireKeyed() {
        if (config.get().tenants().open()) {
            throw new AdminException(
                    409,
                    "This gateway lets anyone in without a key, so a key would do nothing. Add 'tenants' to the file first, such as tenants: {\"team-*\": {}}.");
        }
    }

    private void requireTenant(String tenant) {
        if (!TenantConfig.isName(tenant)) {
            throw badRequest("Give the tenant's name: 1 to " + TenantConfig.MAX_NAME_LENGTH
                    + " characters, without *, / or control characters.");
        }
        if (!hasTenant(tenant)) {
            throw badRequest("No name or glob under 'tenants' in the file fits '" + tenant + "'.");
        }
    }

    /** The new key would slip out from under a rule that names the old one. */
    private void requireUnnamed(String id) {
        for (IdentityConfig.Reference named : config.get().config().identity().leftToKeysFile()) {
            if (named.tag().equals(Tags.KEY) && named.name().equals(id)) {
                throw new AdminException(
                        409,
                        "Line " + named.line() + " of the file names " + id
                                + ", and would not apply to a new key. Create a key, add its id there, and then revoke this one.");
            }
        }
    }

    private void requireRoom(long more) {
        if (more > 0 && keys.size() + more > keys.capacity()) {
            throw new AdminException(
                    409,
                    "The gateway has room for " + keys.capacity()
                            + " created keys, counting those that have ended, and holds " + keys.size() + ".");
        }
    }

    private void requireCurrent() {
        requireLoaded();
        if (!keys.current()) {
            throw new AdminException(503, "Redis is away, so nothing was changed.");
        }
    }

    private void requireLoaded() {
        try {
            storage.catchUp();
        } catch (IOException e) {
            if (!keys.loaded()) {
                throw new AdminException(503, "Redis is away, and this replica has not read the keys yet.");
            }
        }
    }
}
