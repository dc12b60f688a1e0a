package io.olc.config.section;

import io.netty.util.NetUtil;
import io.olc.config.yaml.Value;
import io.olc.model.Cidr;
import io.olc.model.settings.Address;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Listeners, ranges and URLs. No name is looked up, and no URL is quoted, since one may hold a password. */
public final class Addresses {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:\\[(.+)]|([\\w.-]+)):(\\d{1,5})");
    private static final int MAX_PORT = 65_535;

    private Addresses() {}

    public static Address listener(Value value) {
        Matcher parts = HOST_AND_PORT.matcher(value.text());
        if (parts.matches()) {
            boolean bracketed = parts.group(1) != null;
            String host = parts.group(bracketed ? 1 : 2);
            int port = Integer.parseInt(parts.group(3));
            boolean validHost = bracketed
                    ? NetUtil.isValidIpV6Address(host)
                    : !host.matches("[\\d.]+") || NetUtil.isValidIpV4Address(host);
            if (validHost && port <= MAX_PORT) {
                return new Address(host, port);
            }
        }
        throw value.isNot("host:port, such as 127.0.0.1:8080, 0.0.0.0:8080 or \"[::]:8080\"");
    }

    public static Cidr range(Value value) {
        return asRange(value.text()).orElseThrow(() -> value.isNot("an IP address or a range, such as 10.0.0.0/8"));
    }

    /** Spelt as the tag {@code ip} is. */
    static String oneAddress(String text, Value where) {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(text);
        if (address == null) {
            throw where.isNot("an IP address");
        }
        return NetUtil.toAddressString(address);
    }

    static Optional<Cidr> asRange(String text) {
        try {
            return Optional.of(Cidr.parse(text));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** A server's base URL: SDKs want it with /v1 at the end, so that is how people paste it. */
    static URI endpoint(Value value) {
        URI url = server(value, List.of("http", "https", "dns+http", "dns+https"));
        return URI.create(url.toString().replaceFirst("(?<!/)(/v1)?/*$", ""));
    }

    /** A URL with a host and an explicit port, and nothing after its path. */
    static URI server(Value value, List<String> schemes) {
        String text = value.text();
        String scheme = text.substring(0, Math.max(0, text.indexOf("://"))).toLowerCase(Locale.ROOT);
        if (!schemes.contains(scheme)) {
            throw value.fail("the URL must start with " + String.join(":// or ", schemes) + "://");
        }
        URI url = url(text, value);
        String authority = String.valueOf(url.getRawAuthority());
        if (authority.contains("@") || url.getRawQuery() != null || url.getRawFragment() != null) {
            throw value.fail("the URL must have no user, password, query or fragment");
        }
        if (url.getHost() == null && authority.contains("_")) {
            throw value.fail("a URL's host name cannot have an underscore; "
                    + "rename the service or give it a network alias, with a hyphen");
        }
        if (url.getHost() == null || url.getPort() == 0 || url.getPort() > MAX_PORT) {
            throw value.fail("the URL needs a valid host name or address, and any port from 1 to " + MAX_PORT);
        }
        int port = url.getPort() > 0 ? url.getPort() : scheme.endsWith("https") || scheme.equals("wss") ? 443 : 80;
        return URI.create(scheme + "://" + url.getHost().toLowerCase(Locale.ROOT) + ":" + port + url.getRawPath());
    }

    static URI url(String text, Value where) {
        try {
            return new URI(text);
        } catch (URISyntaxException e) {
            throw where.fail("not a URL: " + e.getReason());
        }
    }
}
