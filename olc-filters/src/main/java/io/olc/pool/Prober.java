package io.olc.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.olc.model.Secret;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;

/** The gateway's own GET requests to a backend. Answers are delivered off the event loops, to be parsed there. */
final class Prober {
    private static final int MAX_BYTES = 8 << 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    record Answer(int status, String body) {}

    private final HttpClient client = HttpClient.newConnection();

    /** @param callersAuthorization used if the pool has no key of its own */
    Mono<Answer> get(Pool pool, Endpoint endpoint, String path, @Nullable String callersAuthorization) {
        Secret key = pool.config().apiKey();
        String authorization = key == null ? callersAuthorization : "Bearer " + key.value();
        return client.headers(headers -> {
                    if (authorization != null) {
                        headers.set(HttpHeaderNames.AUTHORIZATION, authorization);
                    }
                })
                .get()
                .uri(endpoint.uri() + path)
                .response((response, body) -> body.asByteArray()
                        .reduceWith(ByteArrayOutputStream::new, Prober::append)
                        .map(bytes -> new Answer(response.status().code(), bytes.toString(UTF_8))))
                .single()
                .timeout(TIMEOUT)
                .publishOn(Schedulers.boundedElastic());
    }

    private static ByteArrayOutputStream append(ByteArrayOutputStream all, byte[] more) {
        if (all.size() + more.length > MAX_BYTES) {
            throw new IllegalStateException("the answer is over " + MAX_BYTES + " bytes");
        }
        all.writeBytes(more);
        return all;
    }
}
