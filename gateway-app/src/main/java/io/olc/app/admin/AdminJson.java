package io.olc.app.admin;

import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;

/** The admin API's bodies. A record's component {@code keyId} is the field {@code key_id}. */
public final class AdminJson {
    public static final JsonMapper MAPPER = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    private static final int MAX_BODY_BYTES = 1 << 20;
    private static final Duration UPLOAD_TIMEOUT = Duration.ofSeconds(30);

    private AdminJson() {}

    public static Mono<Void> reply(HttpServerResponse response, Object body) {
        return reply(response, 200, body);
    }

    static Mono<Void> reply(HttpServerResponse response, int status, Object body) {
        return response.status(status)
                .header(HttpHeaderNames.CONTENT_TYPE, "application/json")
                .sendByteArray(Mono.just(MAPPER.writeValueAsBytes(body)))
                .then();
    }

    static Mono<Void> error(HttpServerResponse response, int status, String message) {
        return reply(response, status, Map.of("error", Map.of("message", message)));
    }

    static <T> Mono<T> body(HttpServerRequest request, Class<T> type) {
        return request.receive()
                .asByteArray()
                .collect(ByteArrayOutputStream::new, (body, bytes) -> {
                    if (body.size() + bytes.length > MAX_BODY_BYTES) {
                        throw new AdminException(413, "The body is larger than 1 MiB.");
                    }
                    body.writeBytes(bytes);
                })
                .timeout(UPLOAD_TIMEOUT, Mono.error(new AdminException(408, "The body did not arrive in time.")))
                .mapNotNull(body -> MAPPER.readValue(body.toByteArray(), type))
                .switchIfEmpty(Mono.error(new AdminException(400, "The body must be a JSON object.")))
                .onErrorMap(JacksonException.class, error -> new AdminException(400, describe(error)));
    }

    private static String describe(JacksonException error) {
        if (error instanceof UnrecognizedPropertyException unknown) {
            return "'" + unknown.getPropertyName() + "' is an unknown field (known: "
                    + unknown.getKnownPropertyIds().stream()
                            .map(String::valueOf)
                            .sorted()
                            .collect(Collectors.joining(", "))
                    + ").";
        }
        return error.getPath().isEmpty()
                ? "The body must be one JSON object, with each field once."
                : "The field '" + error.getPath().get(0).getPropertyName() + "' has a value of the wrong kind.";
    }
}
