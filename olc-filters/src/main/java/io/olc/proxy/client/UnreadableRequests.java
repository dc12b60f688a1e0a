package io.olc.proxy.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/**
 * The server answers a request that it cannot read before any filter runs: with no body, no id and no record. This puts
 * a readable stand-in in its place, to be refused like any other call.
 */
public final class UnreadableRequests extends ChannelInboundHandlerAdapter {
    private static final Pattern SCHEME_AND_HOST = Pattern.compile("^[^/?#]*://[^/?#]*");
    private static final Pattern HOST = Pattern.compile("(\\[[\\p{XDigit}:.]+(%\\w+)?]|[^:\\[\\]]*)(:\\d{1,5})?");
    private static final Refusal BAD_TARGET = Refusal.of(
            ErrorCode.INVALID_REQUEST,
            "The path or query has a character that must be percent-encoded, or a % without two hex digits.");
    private static final Refusal BAD_HOST =
            Refusal.of(ErrorCode.INVALID_REQUEST, "The Host header is not a host with an optional port.");
    private static final Refusal BAD_HEAD =
            Refusal.of(ErrorCode.INVALID_REQUEST, "The request line or a header is not valid HTTP.");

    private static final Refusal BAD_CHUNKS =
            Refusal.of(ErrorCode.INVALID_REQUEST, "The body's chunks are not valid HTTP.");

    /** Marks a stand-in. Its headers are the one part of it that reaches the filters as the same object. */
    public static final class StandIn extends DefaultHttpHeaders {
        private final String path;
        private final Refusal refusal;

        private StandIn(String path, Refusal refusal) {
            this.path = path;
            this.refusal = refusal;
        }

        /** As it was sent; empty if the request line could not be read. */
        public String path() {
            return path;
        }

        public Refusal refusal() {
            return refusal;
        }
    }

    // A connection mostly repeats both, and so pays for each check once.
    private String goodTarget = "/";
    private String goodHost = "";

    private @Nullable HttpHeaders latestHeaders;

    private UnreadableRequests() {}

    public static void install(Channel channel) {
        if (channel.pipeline().get(NettyPipeline.HttpCodec) != null) {
            channel.pipeline().addAfter(NettyPipeline.HttpCodec, "olc.unreadable", new UnreadableRequests());
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest request && request.decoderResult().isFailure()) {
            replaceUndecoded(context, request);
        } else if (message instanceof HttpRequest request) {
            Refusal refusal = refusal(request);
            latestHeaders = request.headers();
            context.fireChannelRead(refusal == null ? request : standIn(request, refusal));
        } else if (message instanceof HttpContent content
                && content.decoderResult().isFailure()) {
            failBody(context, content);
        } else {
            context.fireChannelRead(message);
        }
    }

    /** Unless the call has its answer already, or waits behind another: the server then closes the connection. */
    @SuppressWarnings("ReferenceEquality") // Pipelined requests may have equal headers.
    private void failBody(ChannelHandlerContext context, HttpContent content) {
        Object current = ChannelOperations.get(context.channel());
        if (current instanceof HttpServerRequest request
                && request.requestHeaders() == latestHeaders
                && current instanceof HttpServerResponse response
                && !response.hasSentHeaders()) {
            content.release();
            response.keepAlive(false);
            context.fireExceptionCaught(BAD_CHUNKS.toException());
        } else {
            context.fireChannelRead(content);
        }
    }

    /** The codec reads nothing more from this connection, so the stand-in has no body and ends it. */
    private static void replaceUndecoded(ChannelHandlerContext context, HttpRequest request) {
        if (request.decoderResult().cause() instanceof PrematureChannelClosureException) {
            // The client left inside the head, so there is no request to refuse.
            ReferenceCountUtil.release(request);
            return;
        }
        // Other causes may quote a header, and with it a key.
        Refusal refusal = request.decoderResult().cause() instanceof TooLongFrameException tooLong
                ? Refusal.of(ErrorCode.REQUEST_TOO_LARGE, String.valueOf(tooLong.getMessage()))
                : BAD_HEAD;
        // For a bad request line, the codec makes up a whole request.
        StandIn headers = new StandIn(request instanceof FullHttpRequest ? "" : path(request), refusal);
        headers.set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        ReferenceCountUtil.release(request);
        context.fireChannelRead(new DefaultHttpRequest(HttpVersion.HTTP_1_1, request.method(), "/", headers));
        context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
    }

    private static HttpRequest standIn(HttpRequest request, Refusal refusal) {
        StandIn headers = new StandIn(path(request), refusal);
        headers.add(request.headers()).remove(HttpHeaderNames.HOST);
        return new DefaultHttpRequest(request.protocolVersion(), request.method(), "/", headers);
    }

    private @Nullable Refusal refusal(HttpRequest request) {
        if (!request.uri().equals(goodTarget) && !parses(pathAndQuery(request))) {
            return BAD_TARGET;
        }
        goodTarget = request.uri();
        String host = request.headers().get(HttpHeaderNames.HOST, "");
        if (!host.equals(goodHost) && !HOST.matcher(host).matches()) {
            return BAD_HOST;
        }
        goodHost = host;
        return null;
    }

    /** Raw bytes outside ASCII may parse, but as Latin-1, and the backend would get other ones. */
    private static boolean parses(String target) {
        try {
            URI uri = new URI("http://host/" + target);
            return uri.toASCIIString().equals(uri.toString());
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static String pathAndQuery(HttpRequest request) {
        return SCHEME_AND_HOST.matcher(request.uri()).replaceFirst("");
    }

    private static String path(HttpRequest request) {
        return pathAndQuery(request).split("\\?", 2)[0];
    }
}
