package io.olc.filter;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.timeout.ReadTimeoutException;
import io.olc.filter.http.CanonicalPath;
import io.olc.filter.http.UnreadableRequests;
import io.olc.llm.Api;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.webflux.error.ErrorWebExceptionHandler;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.ErrorResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Begins a {@link Call} for each request, outside all other filters, and sees that it ends however the request does. */
public final class CallOwner implements WebFilter, Ordered {
    private static final Logger log = LoggerFactory.getLogger(CallOwner.class);

    private final Supplier<Snapshot> snapshot;
    private final Settlement settlement;
    private final Drain drain;
    private final Clock clock;
    private final boolean hostHasErrorPages;

    public CallOwner(
            Supplier<Snapshot> snapshot,
            Settlement settlement,
            Drain drain,
            Clock clock,
            List<ErrorWebExceptionHandler> errorPages) {
        this.hostHasErrorPages = !errorPages.isEmpty();
        this.drain = drain;
        this.snapshot = snapshot;
        this.settlement = settlement;
        this.clock = clock;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        Channel channel = ServerHttpRequestDecorator.<Connection>getNativeRequest(exchange.getRequest())
                .channel();
        Call call = new Call(newRequestId(), snapshot.get(), exchange, channel, clock, settlement);
        settlement.begin();
        drain.begin(call);
        avoidChunksForHttp10(ServerHttpResponseDecorator.getNativeResponse(exchange.getResponse()));
        exchange.getAttributes().put(Call.ATTRIBUTE, call);
        exchange.getResponse().beforeCommit(() -> {
            HttpHeaders headers = exchange.getResponse().getHeaders();
            OwnHeaders.addTo(headers, call);
            Cors.addTo(headers, call);
            drain.addTo(headers, call);
            return Mono.empty();
        });
        // While the server drains, it does not cancel the work of a connection that closes.
        ChannelFutureListener onClose = closed -> call.loop().execute(() -> close(call, SignalType.CANCEL));
        channel.closeFuture().addListener(onClose);
        return Mono.defer(() -> answer(call, chain))
                .onErrorResume(error -> answerError(call, error))
                .doFinally(signal -> {
                    channel.closeFuture().removeListener(onClose);
                    drain.end(call);
                    close(call, signal);
                });
    }

    private static Mono<Void> answer(Call call, WebFilterChain chain) {
        HttpServerRequest request = ServerHttpRequestDecorator.getNativeRequest(call.exchange.getRequest());
        if (request.requestHeaders() instanceof UnreadableRequests.StandIn unreadable) {
            call.path = unreadable.path();
            call.api = Api.endingOf(call.path);
            return OwnAnswers.refuse(call, unreadable.refusal());
        }
        return Cors.isOurPreflight(call)
                ? Cors.answerPreflight(call)
                : chain.filter(withCanonicalPath(call.exchange, call));
    }

    /** HTTP/1.0 has none: a body of unknown length ends with the connection. */
    private static void avoidChunksForHttp10(HttpServerResponse response) {
        if (response.version().equals(HttpVersion.HTTP_1_0)) {
            response.chunkedTransfer(false);
        }
    }

    // Never the caller's own id: a backend that is sent the same one twice confuses the two calls.
    private static String newRequestId() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return "req_" + HexFormat.of().toHexDigits(random.nextLong())
                + HexFormat.of().toHexDigits(random.nextInt());
    }

    static ServerWebExchange withCanonicalPath(ServerWebExchange exchange, Call call) {
        String raw = call.path;
        CanonicalPath path = CanonicalPath.of(raw);
        call.path = path.text();
        call.api = Api.endingOf(path.text());
        if (path.encoded().equals(raw)) {
            return exchange;
        }
        ServerHttpRequest request =
                exchange.getRequest().mutate().path(path.encoded()).build();
        return exchange.mutate().request(request).build();
    }

    private Mono<Void> answerError(Call call, Throwable error) {
        // A reset reaches the reader of the body before it closes the channel.
        if (!call.channel.isActive()
                || (error instanceof IOException && call.route != null && !call.passedOn && call.dispatch == null)) {
            call.channel.close();
            call.end(true);
            return Mono.empty();
        }
        Refusal refusal = refusalFor(call, error);
        if (refusal == null) {
            return Mono.error(error);
        }
        if (call.exchange.getResponse().isCommitted()) {
            // Only a broken connection tells the client that what it has is not the whole answer.
            call.refusal = refusal;
            call.end(false);
            call.channel.close();
            return Mono.empty();
        }
        return OwnAnswers.refuse(call, refusal);
    }

    /** Null if the error is the host application's, or a route filter's own answer. */
    private @Nullable Refusal refusalFor(Call call, Throwable error) {
        if (error instanceof RefusedException refused) {
            return refused.refusal();
        }
        int status = error instanceof ErrorResponse response
                ? response.getStatusCode().value()
                : 0;
        if (ExceptionUtils.throwableOfType(error, DataBufferLimitException.class) != null
                && (call.route != null || !hostHasErrorPages)) {
            return call.passedOn || call.dispatch != null
                    ? Refusal.of(
                            ErrorCode.UPSTREAM_ERROR, "The answer is too large for this route's filters to decode.")
                    : Refusal.of(
                            ErrorCode.REQUEST_TOO_LARGE, "The request body is too large for this route to decode.");
        }
        if (call.route == null) {
            return status == HttpStatus.NOT_FOUND.value() && !hostHasErrorPages ? OwnAnswers.noRoute(call) : null;
        }
        if (status == HttpStatus.GATEWAY_TIMEOUT.value() || error instanceof ReadTimeoutException) {
            return Dispatch.TIMED_OUT;
        }
        if (call.passedOn) {
            log.debug("Route {} failed for {}", call.route.getId(), call.id, error);
            return Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend could not be reached, or broke off its answer.");
        }
        return null;
    }

    private static void close(Call call, SignalType signal) {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(() -> close(call, signal));
            return;
        }
        if (signal == SignalType.ON_ERROR && call.refusal == null && call.route != null) {
            call.refusal = Refusal.of(ErrorCode.UNAVAILABLE, "A filter failed.");
        }
        call.end(signal == SignalType.CANCEL);
        if (call.dispatch != null) {
            call.dispatch.close();
        }
    }
}
