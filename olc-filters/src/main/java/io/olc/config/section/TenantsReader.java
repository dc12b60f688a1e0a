package io.olc.config.section;

import io.olc.config.yaml.Expiry;
import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.Digests;
import io.olc.model.Priority;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.settings.TenantConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads {@code tenants}, and keeps only the hashes of their keys. */
public final class TenantsReader {

    private static final String HASH_OF_NOTHING = Digests.sha256Hex("");
    private static final double MIN_WEIGHT = 0.001;
    private static final double MAX_WEIGHT = 1_000_000;
    private static final int DEFAULT_ID_LENGTH = 8;

    private final Declared declared;
    private final boolean onlySource;
    private final Map<String, Integer> lineOfHash = new HashMap<>();

    /** @param onlySource whether the file has neither {@code keys-file} nor {@code jwt} */
    public TenantsReader(Declared declared, boolean onlySource) {
        this.onlySource = onlySource;
        this.declared = declared;
    }

    public List<TenantConfig> read(Value all) {
        if (all.isBlank() || all.isEmptyCollection() || all.entries().isEmpty()) {
            throw all.fail("is empty; add a tenant, or remove \"tenants\""
                    + (onlySource ? " to let every caller in without a key" : ""));
        }
        List<TenantConfig> result = new ArrayList<>();
        for (Value.Entry entry : all.entries()) {
            String name = declared.tenants().declareOrGlob(entry.key()).orElse("");
            entry.value()
                    .read(value -> tenant(name, value))
                    .ifPresentOrElse(result::add, declared.keys()::markIncomplete);
        }
        return List.copyOf(result);
    }

    private TenantConfig tenant(String name, Value value) {
        Section tenant = value.section("keys", "models", "priority", "weight");
        TextMatcher models = tenant.get("models", allowed -> new Matchers(declared).read(Tags.MODEL, allowed))
                .orElse(TextMatcher.of("*"));
        Priority priority = tenant.get("priority", word -> Scalars.word(word, Priority.class))
                .orElse(Priority.STANDARD);
        double weight = tenant.get("weight", share -> Quantities.decimal(share, MIN_WEIGHT, MAX_WEIGHT))
                .orElse(1.0);
        if (name.contains("*")) {
            tenant.forbid(
                    "keys",
                    "a glob stands for many tenants, and a key belongs to one; use \"olc key create\" or keys-file");
        }
        List<TenantConfig.Key> keys = name.contains("*") || !tenant.has("keys")
                ? List.of()
                : tenant.require("keys", all -> all.asSecret().nonEmpty().list(this::key))
                        .orElseThrow(Skipped::new);
        return new TenantConfig(name, keys, models, priority, weight);
    }

    private TenantConfig.Key key(Value value) {
        if (!value.isMapping()) {
            return withDefaultId(value.read(TenantsReader::hashOfKey), null, value);
        }
        Section key = value.section("id", "key", "sha256", "expires");
        Instant expires = key.get("expires", Expiry::date).orElse(null);
        Optional<String> hash = key.oneOf(List.of("key", "sha256"))
                .flatMap(form -> key.get(form, form.equals("key") ? TenantsReader::hashOfKey : TenantsReader::hash));
        if (!key.has("id")) {
            return withDefaultId(hash, expires, value);
        }
        Optional<String> id = key.get("id", declared.keys()::declare).flatMap(name -> name);
        String sha256 = unique(hash.orElseThrow(Skipped::new), value);
        return new TenantConfig.Key(id.orElseThrow(Skipped::new), sha256, expires);
    }

    private TenantConfig.Key withDefaultId(Optional<String> hash, @Nullable Instant expires, Value where) {
        if (hash.isEmpty()) {
            declared.keys().markIncomplete();
            throw new Skipped();
        }
        String id = unique(hash.get(), where).substring(0, DEFAULT_ID_LENGTH);
        declared.keys().add(id, where);
        return new TenantConfig.Key(id, hash.get(), expires);
    }

    private String unique(String hash, Value where) {
        return unique(hash, where, lineOfHash, repeated -> {});
    }

    public static String unique(String hash, Value where, Map<String, Integer> lineOfHash, Consumer<String> onRepeat) {
        if (hash.equals(HASH_OF_NOTHING)) {
            throw where.fail("the key is empty");
        }
        Integer first = lineOfHash.putIfAbsent(hash, where.line());
        if (first != null) {
            onRepeat.accept(hash);
            throw where.fail("the same key is already on line " + first);
        }
        return hash;
    }

    public static String hashOfEntry(Value entry) {
        if (!entry.isMapping()) {
            return hashOfKey(entry);
        }
        Section key = entry.section("key", "sha256");
        return key.get("key", TenantsReader::hashOfKey)
                .or(() -> key.get("sha256", TenantsReader::hash))
                .orElseThrow(Skipped::new);
    }

    private static String hashOfKey(Value value) {
        return Digests.sha256Hex(Scalars.credential(value).value());
    }

    public static String hash(Value value) {
        String hash = Scalars.lowerCase(value);
        if (!Digests.SHA_256_HEX.matcher(hash).matches()) {
            throw value.fail("sha256 must be 64 hex digits, as \"olc key\" prints it");
        }
        return hash;
    }
}
