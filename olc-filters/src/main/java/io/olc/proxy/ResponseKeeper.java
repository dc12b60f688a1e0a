package io.olc.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.pool.Endpoint;
import io.olc.pool.Prober;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.UriUtils;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** Asks the server that took a background call about its response, with the path and the credentials of that call. */
final class ResponseKeeper {
    enum Status {
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED,
        GONE
    }

    /** @param meter has read the server's answer */
    record Report(Status status, Meter meter) {}

    private final Prober prober;
    private final Endpoint endpoint;
    private final LlmRequest request;
    private final String path;
    private final HttpHeaders headers;
    private final @Nullable String previousId;
    private @Nullable String id;

    ResponseKeeper(Prober prober, Endpoint endpoint, LlmRequest request, HttpRequest sent, Forwarding forwarding) {
        this.prober = prober;
        this.endpoint = endpoint;
        this.request = request;
        this.path = StringUtils.substringBefore(sent.uri(), '?');
        this.headers = sent.headers().copy().setInt(HttpHeaderNames.CONTENT_LENGTH, 0);
        Forwarding.Tenancy tenancy = forwarding.tenant();
        this.previousId = tenancy == null ? request.previousResponseId() : tenancy.previousResponseId();
    }

    /** A meter for the call's own answer, through which the response's id is learnt. */
    Meter meterOf(HttpHeaders answer) {
        return Meter.of(request, Forwarding.markingIds(this::learn), answer);
    }

    private String learn(String named) {
        if (id == null && !named.equals(previousId)) {
            id = named;
        }
        return "";
    }

    boolean knowsId() {
        return id != null;
    }

    /** Signals on any thread. */
    Mono<Report> retrieve() {
        return send(HttpMethod.GET, "").map(this::read);
    }

    /** A response that has just ended cannot be cancelled, and is retrieved instead. */
    Mono<Report> cancel() {
        return send(HttpMethod.POST, "/cancel")
                .flatMap(answer -> answer.status() == 200 ? Mono.just(read(answer)) : retrieve());
    }

    private Mono<Prober.Answer> send(HttpMethod method, String action) {
        String uri = path + "/" + UriUtils.encodePathSegment(Objects.requireNonNull(id), UTF_8) + action;
        FullHttpRequest question = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1, method, uri, Unpooled.EMPTY_BUFFER, headers, EmptyHttpHeaders.INSTANCE);
        return prober.send(endpoint, question);
    }

    private Report read(Prober.Answer answer) {
        Meter meter = Meter.of(request, Forwarding.PLAIN, EmptyHttpHeaders.INSTANCE);
        meter.pass(Unpooled.wrappedBuffer(answer.body().getBytes(UTF_8))).release();
        return new Report(answer.status() == 404 ? Status.GONE : statusIn(answer), meter);
    }

    private static Status statusIn(Prober.Answer answer) {
        return switch (JsonMapper.shared()
                .readTree(answer.body())
                .path("status")
                .asString("")) {
            case "queued", "in_progress" -> Status.RUNNING;
            case "completed", "incomplete" -> Status.COMPLETED;
            case "cancelled" -> Status.CANCELLED;
            case "failed" -> Status.FAILED;
            default -> throw new IllegalStateException("An answer of " + answer.status() + " names no known status");
        };
    }
}
