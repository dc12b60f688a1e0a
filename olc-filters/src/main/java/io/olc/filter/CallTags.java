package io.olc.filter;

import io.olc.filter.http.ClientAddress;
import io.olc.model.TagSource;
import io.olc.model.Tags;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;

/** A call's tags, read from the request as the caller sent it and only when a rule asks. */
final class CallTags implements Tags {
    private static final int MAX_RECORDED_CHARS = 256;

    private final Call call;
    private @Nullable ClientAddress address;
    private Map<String, String> assumed = Map.of();

    CallTags(Call call) {
        this.call = call;
    }

    @Override
    public @Nullable String get(String name) {
        return switch (name) {
            case TENANT -> call.caller == null ? null : call.caller.tenant();
            case KEY -> call.caller == null ? null : call.caller.keyId();
            case MODEL ->
                call.inference == null ? call.model : call.inference.target().model();
            case PATH -> call.path;
            case METHOD -> request().getMethod().name();
            case ROUTE -> call.route == null ? null : call.route.getId();
            case IP -> address().ip();
            case STREAM -> String.valueOf(call.inference != null && call.inference.request().stream());
            default -> assumed.containsKey(name) ? assumed.get(name) : declared(name);
        };
    }

    @Override
    public @Nullable String alias() {
        return Objects.equals(call.model, get(MODEL)) ? null : call.model;
    }

    /** Gives declared tags these values, whatever their sources say. */
    void assume(Map<String, String> values) {
        assumed = values;
    }

    /** The values of {@code record-tags}. */
    Map<String, String> recorded() {
        List<String> names = call.snapshot.config().recordTags();
        if (names.isEmpty()) {
            return Map.of();
        }
        Map<String, String> values = new LinkedHashMap<>();
        for (String name : names) {
            String value = get(name);
            if (value != null) {
                values.put(name, shortened(value));
            }
        }
        return values;
    }

    /** Keeps what a caller sends from filling the memory of records that wait to be written. */
    static String shortened(String value) {
        return value.length() <= MAX_RECORDED_CHARS
                ? value
                : value.substring(0, value.offsetByCodePoints(0, value.codePointCount(0, MAX_RECORDED_CHARS) - 1))
                        + "…";
    }

    ClientAddress address() {
        if (address == null) {
            address = ClientAddress.of(
                    call.channel, request(), call.snapshot.config().trustedProxies());
        }
        return address;
    }

    /** The same call from an unknown address. */
    Tags withoutAddress() {
        return new Tags() {
            @Override
            public @Nullable String get(String name) {
                return name.equals(IP) ? null : CallTags.this.get(name);
            }

            @Override
            public @Nullable String alias() {
                return CallTags.this.alias();
            }
        };
    }

    private @Nullable String declared(String name) {
        for (TagSource source : call.snapshot.config().tags().getOrDefault(name, List.of())) {
            String value = switch (source.kind()) {
                case HEADER -> request().getHeaders().getFirst(source.name());
                case QUERY -> request().getQueryParams().getFirst(source.name());
                case CLAIM -> call.caller == null ? null : call.caller.claims().get(source.name());
                case BODY ->
                    call.inference == null ? null : call.inference.request().valueAt(source.name());
            };
            if (value != null && !value.isEmpty()) {
                return value;
            }
        }
        return null;
    }

    private ServerHttpRequest request() {
        return call.exchange.getRequest();
    }
}
