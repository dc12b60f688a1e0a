package io.olc.proxy;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The headers that the gateway does not copy between a client and a model server. */
public final class HopHeaders {
    private static final String[] OF_ONE_CONNECTION = {
        "connection",
        "keep-alive",
        "proxy-connection",
        "proxy-authenticate",
        "proxy-authorization",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade"
    };

    /** A caller's way to jump the backend's queue, or to keep it generating after a disconnect. */
    private static final String[] STEERING = {"x-vllm-priority", "x-data-parallel-rank", "x-conversation-id"};

    /** SGLang's headers for a call's priority, rank, id and prefill server. */
    private static final String OVERRIDES = "x-override-";

    // Netty's headers are a set that ignores case without making a lower-case copy.
    private static final HttpHeaders STEERING_SET = setOf(STEERING);
    private static final HttpHeaders NOT_TO_CLIENT = setOf(OF_ONE_CONNECTION);
    private static final HttpHeaders NOT_TO_BACKEND = setOf(OF_ONE_CONNECTION, STEERING, new String[] {
        "host",
        "content-length",
        "content-type",
        "accept-encoding",
        "expect",
        // The gateway has judged it, and Ollama would refuse one that it does not know.
        "origin",
        "x-request-id",
        "forwarded",
        "x-forwarded-for",
        "x-forwarded-host",
        "x-forwarded-proto",
        "x-forwarded-port",
        "x-forwarded-prefix"
    });

    /** Naming these in {@code Connection} changes nothing: each hop frames, addresses and upgrades for itself. */
    private static final HttpHeaders NOT_NAMEABLE =
            setOf(OF_ONE_CONNECTION, new String[] {"close", "host", "content-length"});

    private HopHeaders() {}

    /** The further headers that these values of {@code Connection} keep to one hop, in lower case. */
    public static Set<String> namedBy(List<String> connection) {
        if (connection.isEmpty() || (connection.size() == 1 && NOT_NAMEABLE.contains(connection.get(0)))) {
            return Set.of();
        }
        return connection.stream()
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .filter(name -> !name.isEmpty() && !NOT_NAMEABLE.contains(name))
                .collect(Collectors.toSet());
    }

    public static boolean goesToBackend(CharSequence name) {
        return !NOT_TO_BACKEND.contains(name) && !overrides(name);
    }

    public static boolean goesToClient(CharSequence name) {
        return !NOT_TO_CLIENT.contains(name);
    }

    public static boolean steersBackend(CharSequence name) {
        return STEERING_SET.contains(name) || overrides(name);
    }

    private static boolean overrides(CharSequence name) {
        return AsciiString.regionMatchesAscii(name, true, 0, OVERRIDES, 0, OVERRIDES.length());
    }

    private static HttpHeaders setOf(String[]... names) {
        HttpHeaders set = DefaultHttpHeadersFactory.headersFactory().newHeaders();
        Stream.of(names).flatMap(Stream::of).forEach(name -> set.add(name, ""));
        return set;
    }
}
