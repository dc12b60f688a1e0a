package io.olc.config.section;

import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.Secret;
import java.net.URI;
import java.util.List;
import java.util.Locale;

/** Reads {@code notify}. */
public final class NotifyReader {
    private NotifyReader() {}

    public static Secret read(Value value) {
        return value.section("url").require("url", url -> url(url.asSecret())).orElseThrow(Skipped::new);
    }

    private static Secret url(Value value) {
        URI url = Addresses.url(value.text(), value);
        if (!List.of("http", "https").contains(String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT))
                || url.getHost() == null) {
            throw value.fail("the URL must start with http:// or https:// and a valid host name");
        }
        if (url.getRawUserInfo() != null) {
            throw value.fail("the URL must have no user or password; a secret may be in its path or query");
        }
        return new Secret(url.toString());
    }
}
