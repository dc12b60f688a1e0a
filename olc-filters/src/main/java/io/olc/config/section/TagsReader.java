package io.olc.config.section;

import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.TagSource;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads {@code tags} and {@code record-tags}. */
public final class TagsReader {
    private static final Pattern BAD_POINTER_ESCAPE = Pattern.compile("~(?![01])");
    private static final Pattern CREDENTIAL_HEADER = Pattern.compile("(?i)authorization|x-api-key");

    private final Names names;
    private final boolean hasJwt;
    private final Map<String, List<TagSource>> tags = new LinkedHashMap<>();

    public TagsReader(Declared declared, boolean hasJwt) {
        this.hasJwt = hasJwt;
        this.names = declared.tags();
    }

    public Map<String, List<TagSource>> read(Value all) {
        for (Value.Entry entry : all.entries()) {
            String name = names.declare(entry.key()).orElse("");
            entry.value()
                    .read(value -> value.nonEmpty().list(this::source))
                    .ifPresent(sources -> tags.put(name, sources));
        }
        return Collections.unmodifiableMap(tags);
    }

    /** One of {@code record-tags}; the tags must have been read. */
    public String recorded(Value value) {
        return withoutCredentials(value, "would write callers' API keys to the usage log");
    }

    static boolean isCredentialHeader(String name) {
        return CREDENTIAL_HEADER.matcher(name).matches();
    }

    /** The name of a tag whose values will be shown. */
    String withoutCredentials(Value value, String harm) {
        String name = names.resolve(value);
        for (TagSource source : tags.getOrDefault(name, List.of())) {
            if (source.kind() == TagSource.Kind.HEADER && isCredentialHeader(source.name())) {
                throw value.fail(value.shown() + " " + harm);
            }
        }
        return name;
    }

    private TagSource source(Value value) {
        Section source = value.section("header", "query", "body", "claim");
        if (!hasJwt) {
            source.forbid("claim", "needs \"jwt\" at the top level");
        }
        source.oneOf(List.of("header", "query", "body", "claim"));
        return source.get("header", name -> new TagSource(TagSource.Kind.HEADER, Scalars.headerName(name)))
                .or(() -> source.get("query", name -> new TagSource(TagSource.Kind.QUERY, Scalars.nonEmpty(name))))
                .or(() -> source.get("body", name -> new TagSource(TagSource.Kind.BODY, pointer(name))))
                .or(() -> source.get("claim", name -> new TagSource(TagSource.Kind.CLAIM, Scalars.nonEmpty(name))))
                .orElseThrow(Skipped::new);
    }

    private static String pointer(Value value) {
        String pointer = value.text();
        if (!pointer.startsWith("/") || BAD_POINTER_ESCAPE.matcher(pointer).find()) {
            throw value.isNot("a JSON pointer, such as /user or /metadata/user_id");
        }
        return pointer;
    }
}
