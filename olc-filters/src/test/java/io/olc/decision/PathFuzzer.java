package io.olc.decision;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.olc.model.RefusedException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Path;

/** A path that is let in has one spelling, and names the same bytes as the caller's did. */
public final class PathFuzzer {
    private PathFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        String raw;
        CanonicalPath path;
        try {
            // The server has made a URI of it by now.
            raw = URI.create(new URI("http://gateway/" + new String(bytes, UTF_8)).toASCIIString())
                    .getRawPath();
            path = CanonicalPath.of(raw);
        } catch (URISyntaxException | RefusedException e) {
            return;
        }
        assertEquals(path, CanonicalPath.of(path.encoded()));
        assertEquals(path.encoded(), URI.create(path.encoded()).getRawPath());
        assertFalse(path.text().matches("(?s).*([;\\\\\\p{Cc}]|//|/\\.\\.?(/|\\z)).*|.+/"), path.text());
        assertEquals(resolved(raw), resolved(path.encoded()));
        assertEquals(path.text(), URI.create(path.encoded()).getPath().replaceFirst("(?s)(?<=.)/\\z", ""));
    }

    /** As a file system would read it, with every byte spelt one way. */
    private static Path resolved(String encoded) {
        String oneCharAByte = URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1);
        return Path.of(URLEncoder.encode(oneCharAByte, UTF_8).replace("%2F", "/"))
                .normalize();
    }
}
