package io.olc.config.section;

import io.olc.model.Tags;
import io.olc.model.settings.IdentityConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What one file declares, for the parts of it that refer to other parts.
 *
 * @param models those that the pools name; incomplete if a pool learns its own
 */
public record Declared(Names pools, Names models, Names routes, Names tenants, Names keys, Names tags) {

    public static Declared none(boolean hasTenants) {
        return new Declared(
                new Names("a pool", List.of()),
                new Names("a pool's model", List.of()),
                new Names("a route", List.of("default")),
                new Names("a tenant", hasTenants ? List.of() : List.of(Tags.ANONYMOUS)),
                new Names("a key's id", List.of()),
                new Names("a tag", Tags.BUILT_IN));
    }

    public List<IdentityConfig.Reference> leftToKeysFile() {
        List<IdentityConfig.Reference> references = new ArrayList<>();
        keys.unresolved().forEach((id, line) -> references.add(new IdentityConfig.Reference(Tags.KEY, id, line)));
        tenants.unresolved()
                .forEach((name, line) -> references.add(new IdentityConfig.Reference(Tags.TENANT, name, line)));
        return List.copyOf(references);
    }

    /** Every value that a tag can have, where the file settles that. */
    Optional<Names> valuesOf(String tag) {
        return switch (tag) {
            case Tags.TENANT -> Optional.of(tenants);
            case Tags.KEY -> Optional.of(keys);
            case Tags.ROUTE -> Optional.of(routes);
            default -> Optional.empty();
        };
    }
}
