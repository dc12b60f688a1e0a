package io.olc.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.call.Call;
import io.olc.call.CallTracer;
import io.olc.call.MemoryBudget;
import io.olc.decision.RequestHead;
import io.olc.llm.request.Forwarding;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.RouteConfig;
import io.olc.model.settings.Secret;
import io.olc.pool.Endpoint;
import io.olc.proxy.client.StreamedUpload;
import java.net.URI;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;

/**
 * An inference request as its route's filters left it.
 *
 * @param response as those filters wrapped it
 * @param attributes through which the framework's filters talk to each other
 */
public record RoutedRequest(
        Call call, ServerHttpRequest request, URI url, ServerHttpResponse response, Map<String, Object> attributes) {
    /** The client's were checked as they were decoded, and a route filter's as they were added. */
    private static final DefaultHttpHeadersFactory UNCHECKED =
            DefaultHttpHeadersFactory.headersFactory().withNameValidation(false);

    FullHttpRequest to(Endpoint endpoint, PoolConfig pool, Forwarding forwarding) {
        HttpHeaders headers = headers(pool.apiKey()).add(HttpHeaderNames.HOST, host(endpoint));
        ByteBuf body = call.request().forBackend(forwarding);
        StreamedUpload upload = upload();
        if (upload == null) {
            headers.addInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
        } else if (upload.restBytes() < 0) {
            headers.add(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
        } else {
            headers.add(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes() + upload.restBytes());
        }
        String query = url.getRawQuery();
        String uri = endpoint.uri().getRawPath() + url.getRawPath() + (query == null ? "" : "?" + query);
        HttpMethod method = HttpMethod.valueOf(request.getMethod().name());
        return new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, method, uri, body, headers, EmptyHttpHeaders.INSTANCE);
    }

    /** Null if the whole body is held. */
    @Nullable
    StreamedUpload upload() {
        return call.request().api().takesAudio() ? (StreamedUpload) attributes.get(StreamedUpload.ATTRIBUTE) : null;
    }

    void noteCost(HttpResponse head) {
        if (call.request().api().takesAudio()
                && call.facts().route().getMetadata().get(RouteConfig.USAGE_HEADER) instanceof String header) {
            call.costReported(head.headers().get(header));
        }
    }

    private HttpHeaders headers(@Nullable Secret apiKey) {
        HttpHeaders output = UNCHECKED.newHeaders();
        request.getHeaders().forEach((name, values) -> {
            if (HopHeaders.goesToBackend(name)) {
                for (String value : values) {
                    if (!call.isCallersKey(name, value)) {
                        output.add(name, value);
                    }
                }
            }
        });
        if (apiKey != null) {
            output.remove(RequestHead.API_KEY).set(HttpHeaderNames.AUTHORIZATION, "Bearer " + apiKey.value());
        }
        CallTracer.CallSpan span = call.span();
        if (span != null) {
            output.set(CallTracer.PARENT_HEADER, span.traceParent());
        }
        // The body was read as its API's kind whatever it was called, and a compressed answer costs more to meter.
        return output.add(HttpHeaderNames.CONTENT_TYPE, call.request().contentType())
                .add(HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.IDENTITY)
                .add(Call.ID_HEADER, call.id());
    }

    /** The endpoint's, unless a route filter has kept the caller's or set its own. */
    private CharSequence host(Endpoint endpoint) {
        String kept = Boolean.TRUE.equals(attributes.get(ServerWebExchangeUtils.PRESERVE_HOST_HEADER_ATTRIBUTE))
                ? request.getHeaders().getFirst("Host")
                : null;
        return kept == null ? endpoint.origin().hostHeader() : kept;
    }

    /** Whether a filter may read the answer, or have the request sent again. */
    boolean filtered() {
        return !call.facts().route().getFilters().isEmpty();
    }

    /**
     * The backend has all of the request, so its body goes. If it may be sent again, it stays until its room is needed.
     *
     * @param wanted whether the pool or a fallback may yet want that, as a route's filter always may
     */
    void sent(boolean wanted) {
        MemoryBudget.Claim claim = call.resources().body();
        if (claim == null || call.turn() != null || upload() != null) {
            return;
        }
        if (wanted || filtered()) {
            claim.keepUntilNeeded(() -> call.loop().execute(this::dropBody));
        } else {
            dropBody();
        }
    }

    /** Keeps the body until it is next sent. False if it has gone. */
    boolean holdBody() {
        MemoryBudget.Claim claim = call.resources().body();
        return claim != null && !partlyGone() && claim.hold();
    }

    /** Whether bytes have been sent that were not kept. */
    boolean partlyGone() {
        StreamedUpload upload = upload();
        return upload != null && upload.begun();
    }

    private void dropBody() {
        call.request().dropBody();
        call.resources().releaseBody();
        // The framework keeps it too, on a route that can retry.
        if (attributes.remove(ServerWebExchangeUtils.CACHED_REQUEST_BODY_ATTR) instanceof DataBuffer cached) {
            DataBufferUtils.release(cached);
        }
    }
}
