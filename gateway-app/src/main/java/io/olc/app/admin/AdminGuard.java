package io.olc.app.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import io.olc.model.Digests;
import io.olc.model.settings.Secret;
import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.server.HttpServerRequest;

/** Decides who may use the admin port: whoever has the token, or with none set, anyone on loopback but a web page. */
final class AdminGuard {
    private static final Set<String> OPEN = Set.of("/metrics", "/health/liveness", "/health/readiness", "/");
    private static final String BEARER = "Bearer ";

    private final boolean loopback;
    private final String listenHost;
    private final Supplier<@Nullable Secret> token;

    AdminGuard(boolean loopback, String listenHost, Supplier<@Nullable Secret> token) {
        this.loopback = loopback;
        this.listenHost = listenHost;
        this.token = token;
    }

    /** @throws AdminException if the request is refused */
    void check(HttpServerRequest request) {
        String path = new QueryStringDecoder(request.uri()).rawPath();
        boolean reads = request.method().equals(HttpMethod.GET);
        if (reads && (OPEN.contains(path) || path.startsWith("/assets/"))) {
            return;
        }
        HttpHeaders headers = request.requestHeaders();
        Secret expected = token.get();
        if (expected != null) {
            requireToken(expected, headers.get(HttpHeaderNames.AUTHORIZATION, ""));
        } else if (loopback) {
            requireOwnOrigin(headers);
        } else {
            throw new AdminException(
                    403, "The admin port is not on loopback, so this needs a token, and the file sets no admin.token.");
        }
        // A browser sends this type to another origin only after a preflight, which is never granted.
        CharSequence type = HttpUtil.getMimeType(headers.get(HttpHeaderNames.CONTENT_TYPE, ""));
        // It sends no DELETE without one either.
        if (!reads
                && !request.method().equals(HttpMethod.DELETE)
                && !AsciiString.contentEqualsIgnoreCase(type, "application/json")) {
            throw new AdminException(415, "Send the header 'Content-Type: application/json'.");
        }
    }

    private static void requireToken(Secret expected, String authorization) {
        if (!authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
                || !MessageDigest.isEqual(digest(authorization.substring(BEARER.length())), digest(expected.value()))) {
            throw new AdminException(
                    401, "The admin token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'.");
        }
    }

    private static byte[] digest(String text) {
        return Digests.sha256Hex(text).getBytes(UTF_8);
    }

    private void requireOwnOrigin(HttpHeaders headers) {
        String host = headers.get(HttpHeaderNames.HOST, "");
        // A page can point a name of its own at 127.0.0.1, and is then of the same origin as this port.
        if (!isOwnName(host.replaceFirst(":\\d+$", ""))) {
            throw new AdminException(403, "On loopback, the Host header must be localhost or a loopback address.");
        }
        String origin = headers.get(HttpHeaderNames.ORIGIN);
        String site = headers.get("Sec-Fetch-Site", "none");
        if ((origin != null && !origin.equalsIgnoreCase("http://" + host))
                || !(site.equals("none") || site.equals("same-origin"))) {
            throw new AdminException(403, "A web page from another origin may not use the admin API.");
        }
    }

    private boolean isOwnName(String name) {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(name);
        return literal != null
                ? literal.isLoopbackAddress()
                : name.equalsIgnoreCase("localhost") || name.equalsIgnoreCase(listenHost);
    }
}
