package io.olc.rule;

import io.olc.model.Digests;
import io.olc.model.Tags;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Names a call's counters from the values of a rule's {@code per} tags. */
final class PerTags {
    private final List<String> asWritten;
    /** Sorted, so that reordering {@code per} in the file keeps the counters. */
    private final List<String> besidesTenant;

    private final boolean withinTenant;
    private final List<String> names;

    PerTags(List<String> tags) {
        asWritten = tags;
        besidesTenant =
                tags.stream().filter(tag -> !tag.equals(Tags.TENANT)).sorted().toList();
        // A key's id is unique only in its tenant, and a caller may claim any value for a declared tag.
        withinTenant = tags.stream()
                .anyMatch(tag -> tag.equals(Tags.TENANT) || tag.equals(Tags.KEY) || !Tags.BUILT_IN.contains(tag));
        names = withinTenant
                ? Stream.concat(Stream.of(Tags.TENANT), besidesTenant.stream()).toList()
                : besidesTenant;
    }

    List<String> names() {
        return names;
    }

    String tenant(Tags tags) {
        return withinTenant ? Objects.requireNonNullElse(tags.get(Tags.TENANT), "") : "";
    }

    /** A fingerprint, since values may be long or confidential and counters' names are stored. */
    String values(Tags tags) {
        if (besidesTenant.isEmpty()) {
            return "";
        }
        StringBuilder joined = new StringBuilder();
        boolean any = false;
        for (String tag : besidesTenant) {
            String value = tags.get(tag);
            any |= value != null;
            joined.append(value == null ? "-" : value.length() + ":" + value);
        }
        return any ? Digests.fingerprint(joined.toString()) : "";
    }

    String overrideKey(Tags tags) {
        if (asWritten.size() == 1) {
            return Objects.requireNonNullElse(tags.get(asWritten.get(0)), "");
        }
        StringJoiner key = new StringJoiner("/");
        asWritten.forEach(tag -> key.add(Objects.requireNonNullElse(tags.get(tag), "")));
        return key.toString();
    }
}
