package io.olc.config.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.config.ConfigException;
import io.olc.config.ConfigSource;
import io.olc.tenant.Fetcher;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file behind an http or https URL. Its name leaves out the user, the password and the query. */
public final class UrlSource implements ConfigSource {
    private final Fetcher fetcher = new Fetcher(FileSource.MAX_BYTES, Duration.ofSeconds(5));
    private final URI url;
    private Fetcher.@Nullable Document last;

    public UrlSource(String location) {
        try {
            url = new URI(location);
        } catch (URISyntaxException e) {
            throw bad("is malformed: " + e.getReason());
        }
        if (!"http".equalsIgnoreCase(url.getScheme()) && !"https".equalsIgnoreCase(url.getScheme())) {
            throw bad("must start with http:// or https://");
        }
        // A slash in a password would make the rest of it a path, which is shown.
        if (url.getHost() == null || url.getPort() > 65_535 || url.getRawPath().contains("@")) {
            throw bad("needs a valid host and port; write @ in a path as %40, and percent-encode a password");
        }
    }

    private static ConfigException bad(String message) {
        return new ConfigException("the file's URL", 0, message);
    }

    @Override
    public String name() {
        return url.getScheme() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort())
                + url.getRawPath();
    }

    @Override
    public synchronized byte[] read() throws IOException {
        Map<String, String> headers = new HashMap<>();
        String user = url.getUserInfo();
        if (user != null) {
            headers.put(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString((user.contains(":") ? user : user + ":").getBytes(UTF_8)));
        }
        if (last != null) {
            last.headers().firstValue("ETag").ifPresent(tag -> headers.put("If-None-Match", tag));
        }
        Fetcher.Document answer =
                fetcher.get(URI.create(name() + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery())), headers);
        if (last == null || answer.modified()) {
            last = answer;
        }
        return last.body();
    }
}
