package io.olc.config.source;

import io.olc.config.ConfigSource;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Every source that one reading opened, as it was then, so that a later change to any of them shows. */
public final class SourceContents {
    private final Map<ConfigSource, Content> contents = new HashMap<>();

    private record Content(ByteBuffer bytes, @Nullable String failure) {
        static Content of(ConfigSource source) {
            try {
                return new Content(ByteBuffer.wrap(source.read()), null);
            } catch (IOException e) {
                return new Content(ByteBuffer.allocate(0), Objects.requireNonNullElse(e.getMessage(), e.toString()));
            }
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array, to compare by content.
    public String text(ConfigSource source) throws IOException {
        Content content = contents.computeIfAbsent(source, Content::of);
        if (content.failure() != null) {
            throw new IOException(content.failure());
        }
        try (var reader =
                new UnicodeReader(new ByteArrayInputStream(content.bytes().array()))) {
            var text = new StringWriter();
            reader.transferTo(text);
            return text.toString();
        } catch (CharacterCodingException e) {
            throw new IOException("is not UTF-8 text; save it as UTF-8", e);
        }
    }

    void note(ConfigSource source) {
        contents.computeIfAbsent(source, Content::of);
    }

    boolean isCurrent() {
        return contents.entrySet().stream().allMatch(seen -> seen.getValue().equals(Content.of(seen.getKey())));
    }
}
