package io.olc.filter;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.timeout.ReadTimeoutException;
import io.olc.call.Call;
import io.olc.call.Settlement;
import io.olc.decision.Snapshot;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.proxy.Dispatcher;
import io.olc.proxy.client.Drain;
import java.io.IOException;
import java.util.List;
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
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.ErrorResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerResponse;

/** Begins a {@link Call} for each request, outside all other filters, and sees that it ends however the request does. */
public final class CallFilter implements WebFilter, Ordered {
    private static final String ATTRIBUTE = Call.class.getName();
    private static final Logger log = LoggerFactory.getLogger(CallFilter.class);

    private final Supplier<Snapshot> snapshot;
    private final Settlement settlement;
    private final Drain drain;

    private final boolean hostHasErrorPages;

    public CallFilter(
            Supplier<Snapshot> snapshot,
            Settlement settlement,
            Drain drain,
            List<ErrorWebExceptionHandler> errorPages) {
        this.hostHasErrorPages = !errorPages.isEmpty();
        this.drain = drain;
        this.snapshot = snapshot;
        this.settlement = settlement;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        Channel channel = ServerHttpRequestDecorator.<Connection>getNativeRequest(exchange.getRequest())
                .channel();
        Snapshot config = snapshot.get();
        ExchangeHead head =
                ExchangeHead.of(exchange.getRequest(), channel, config.config().trustedProxies());
        Call call = settlement.begin(config, head, channel, exchange.getResponse());
        drain.begin(call);
        avoidChunksForHttp10(ServerHttpResponseDecorator.getNativeResponse(exchange.getResponse()));
        exchange.getAttributes().put(ATTRIBUTE, call);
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
        return Mono.defer(() -> answer(call, head, exchange, chain))
                .onErrorResume(error -> answerError(call, error))
                .doFinally(signal -> {
                    channel.closeFuture().removeListener(onClose);
                    drain.end(call);
                    close(call, signal);
                });
    }

    static Call callOf(ServerWebExchange exchange) {
        return exchange.getRequiredAttribute(ATTRIBUTE);
    }

    private static Mono<Void> answer(Call call, ExchangeHead head, ServerWebExchange exchange, WebFilterChain chain) {
        if (Cors.isOurPreflight(call, exchange.getRequest()) && head.readable()) {
            return Cors.answerPreflight(call);
        }
        return head.refusal() != null ? OwnAnswers.refuse(call, head.refusal()) : chain.filter(head.putOn(exchange));
    }

    /** HTTP/1.0 has none: a body of unknown length ends with the connection. */
    private static void avoidChunksForHttp10(HttpServerResponse response) {
        if (response.version().equals(HttpVersion.HTTP_1_0)) {
            response.chunkedTransfer(false);
        }
    }

    private Mono<Void> answerError(Call call, Throwable error) {
        // A reset reaches the reader of the body before it closes the channel.
        if (!call.channel().isActive()
                || (error instanceof IOException
                        && call.facts().routeIfAny() != null
                        && !call.wasPassedOn()
                        && call.attempt() == null)) {
            call.channel().close();
            call.end(true);
            return Mono.empty();
        }
        Refusal refusal = refusalFor(call, error);
        if (refusal == null) {
            return Mono.error(error);
        }
        if (call.response().isCommitted()) {
            call.abort(refusal);
            return Mono.empty();
        }
        // Only now, so that a declared route or the host application keeps the path.
        return refusal.code() == ErrorCode.NOT_FOUND
                        && call.facts().routeIfAny() == null
                        && OwnAnswers.asksIfRunning(call)
                ? OwnAnswers.running(call)
                : OwnAnswers.refuse(call, refusal);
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
                && (call.facts().routeIfAny() != null || !hostHasErrorPages)) {
            return call.wasPassedOn() || call.attempt() != null
                    ? Refusal.of(
                            ErrorCode.UPSTREAM_ERROR, "The answer is too large for this route's filters to decode.")
                    : Refusal.of(
                            ErrorCode.REQUEST_TOO_LARGE, "The request body is too large for this route to decode.");
        }
        if (call.facts().routeIfAny() == null) {
            return status == HttpStatus.NOT_FOUND.value() && !hostHasErrorPages
                    ? call.facts().noRoute()
                    : null;
        }
        if (status == HttpStatus.GATEWAY_TIMEOUT.value() || error instanceof ReadTimeoutException) {
            return Dispatcher.TIMED_OUT;
        }
        if (call.wasPassedOn()) {
            log.debug("Route {} failed for {}", call.facts().route().getId(), call.id(), error);
            return Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend could not be reached, or broke off its answer.");
        }
        return null;
    }

    private static void close(Call call, SignalType signal) {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(() -> close(call, signal));
            return;
        }
        if (signal == SignalType.ON_ERROR
                && call.refusal() == null
                && call.facts().routeIfAny() != null) {
            call.refused(Refusal.of(ErrorCode.UNAVAILABLE, "A filter failed."));
        }
        call.end(signal == SignalType.CANCEL);
        if (call.attempt() != null) {
            call.attempt().close();
        }
    }
}
