package io.olc.config.source;

import io.olc.config.ConfigException;
import io.olc.config.Problem;
import io.olc.config.section.Names;
import io.olc.config.section.TenantsReader;
import io.olc.config.yaml.Expiry;
import io.olc.config.yaml.Placeholders;
import io.olc.config.yaml.Problems;
import io.olc.config.yaml.Value;
import io.olc.config.yaml.YamlTree;
import io.olc.model.Digests;
import io.olc.model.Tags;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.TenantConfig;
import io.olc.tenant.CreatedKey;
import io.olc.tenant.ListedKey;
import io.olc.tenant.TenantTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One reading of a keys file: its good entries by hash, and what is wrong with the rest. */
record KeyList(Map<String, Entry> entries, List<Problem> problems) {
    private static final Pattern COMMENT = Pattern.compile("#.*");
    private static final Pattern COMMENT_LINE = Pattern.compile("(?m)^ *+#.*");

    record Entry(ListedKey key, int line) {}

    /** @throws ConfigException if the text is not a YAML list */
    static KeyList parse(String source, String text) {
        var problems = new Problems(source);
        Map<String, Entry> entries = new LinkedHashMap<>();
        Map<String, Integer> lineOfHash = new HashMap<>();
        var ids = new Names("a key's id", List.of());
        for (Value item : items(source, text, problems)) {
            int reported = problems.reported();
            item.read(value -> value.section("id", "tenant", "sha256", "expires"))
                    .ifPresent(fields -> {
                        Optional<String> id = fields.require("id", ids::declare).flatMap(name -> name);
                        Optional<String> tenant = fields.require("tenant", Names::name);
                        Instant expires = fields.get("expires", Expiry::date).orElse(null);
                        fields.require(
                                        "sha256",
                                        value -> TenantsReader.unique(
                                                TenantsReader.hash(value), value, lineOfHash, entries::remove))
                                .filter(hash -> problems.reported() == reported)
                                .ifPresent(hash -> entries.put(
                                        hash,
                                        new Entry(
                                                new ListedKey(id.orElseThrow(), tenant.orElseThrow(), expires),
                                                item.line())));
                    });
        }
        return new KeyList(entries, problems.all());
    }

    private static List<Value> items(String source, String text, Problems problems) {
        // A key pasted in by mistake must not be quoted in the log.
        Optional<Value> root = YamlTree.parseIfAny(source, text)
                .map(tree -> new Value(tree, 0, "", true, problems, Placeholders.NONE));
        if (root.filter(value -> value.isScalar() || value.isMapping()).isPresent()) {
            throw new ConfigException(source, 0, "expected a list of {id, tenant, sha256}");
        }
        return root.map(Value::items).orElse(List.of());
    }

    /** For a text that cannot be parsed: keeps the keys whose hash it still has outside comments, and adds none. */
    KeyList stillIn(String text, List<Problem> found) {
        Map<String, Entry> kept = new LinkedHashMap<>(entries);
        kept.keySet().retainAll(hashesOutside(COMMENT, text));
        return new KeyList(kept, found);
    }

    /** Every hash that parsing could find, at a fraction of its cost. */
    static Set<String> possibleHashes(String text) {
        return hashesOutside(COMMENT_LINE, text);
    }

    private static Set<String> hashesOutside(Pattern comment, String text) {
        return Digests.SHA_256_HEX
                .matcher(comment.matcher(text).replaceAll("").toLowerCase(Locale.ROOT))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }

    /** The lines of the main file that name a key or a tenant that neither file has. */
    List<Problem> unmetReferences(GatewayConfig config, String source) {
        List<IdentityConfig.Reference> references = config.identity().leftToKeysFile();
        if (references.isEmpty()) {
            return List.of();
        }
        Set<String> ids =
                entries.values().stream().map(entry -> entry.key().id()).collect(Collectors.toSet());
        Set<String> tenants =
                entries.values().stream().map(entry -> entry.key().tenant()).collect(Collectors.toSet());
        var unmet = new Problems(config.source());
        for (IdentityConfig.Reference reference : references) {
            boolean isKey = reference.tag().equals(Tags.KEY);
            Set<String> known = isKey ? ids : tenants;
            if (!known.contains(reference.name()) && !(isKey && CreatedKey.isId(reference.name()))) {
                // People put the key itself where its id belongs, so an id is not quoted.
                String what = isKey ? "the key id here" : "the tenant \"" + reference.name() + "\"";
                unmet.add(
                        reference.line(),
                        what + " is neither in this file nor in " + source + unmet.suggestion(reference.name(), known));
            }
        }
        return unmet.all();
    }

    /** Without the entries that disagree with the main file. */
    KeyList under(GatewayConfig config, String source) {
        var tenants = new TenantTable(config.tenants());
        Set<String> ids = new HashSet<>();
        Set<String> hashes = new HashSet<>();
        for (TenantConfig tenant : config.tenants()) {

            tenant.keys().forEach(key -> {
                ids.add(key.id());
                hashes.add(key.sha256());
            });
        }
        Map<String, Entry> kept = new LinkedHashMap<>();
        List<Problem> found = new ArrayList<>(problems);
        entries.forEach((hash, entry) -> {
            ListedKey key = entry.key();
            if (tenants.entryOf(key.tenant()) == null) {
                found.add(new Problem(
                        source, entry.line(), "\"" + key.tenant() + "\" is not a tenant in " + config.source()));
            } else if (hashes.contains(hash) || ids.contains(key.id())) {
                found.add(new Problem(
                        source,
                        entry.line(),
                        "the same " + (hashes.contains(hash) ? "key" : "id") + " is in " + config.source()));
            } else {
                kept.put(hash, entry);
            }
        });
        return new KeyList(kept, Problems.inLineOrder(found));
    }
}
