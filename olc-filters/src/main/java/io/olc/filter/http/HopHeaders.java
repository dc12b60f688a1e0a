package io.olc.filter.http;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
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

    private HopHeaders() {}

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
