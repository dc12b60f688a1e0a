package io.olc.filter;

import io.netty.channel.Channel;
import io.olc.decision.CanonicalPath;
import io.olc.decision.ClientAddress;
import io.olc.decision.RequestHead;
import io.olc.decision.Routes;
import io.olc.llm.Api;
import io.olc.model.Cidr;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.proxy.client.UnreadableRequests;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.http.server.HttpServerRequest;

/** The head of an exchange's request, and what is wrong with it, if anything is. */
final class ExchangeHead implements RequestHead {
    static final String ATTRIBUTE = ExchangeHead.class.getName();

    private final ServerHttpRequest request;
    private final Supplier<ClientAddress> address;
    private final Map<String, String> assumedTags;
    private String path;
    private String encodedPath;
    private @Nullable Refusal refusal;
    private boolean readable = true;
    private @Nullable ClientAddress foundAddress;

    private ExchangeHead(ServerHttpRequest request, Supplier<ClientAddress> address, Map<String, String> assumedTags) {
        this.request = request;
        this.address = address;
        this.assumedTags = assumedTags;
        path = request.getURI().getRawPath();
        encodedPath = path;
        try {
            CanonicalPath canonical = CanonicalPath.of(path);
            path = canonical.text();
            encodedPath = canonical.encoded();
        } catch (RefusedException badPath) {
            refusal = badPath.refusal();
        }
    }

    /** The address is from the socket and the headers as they arrived, since Spring may be set to believe any caller's. */
    static ExchangeHead of(ServerHttpRequest request, Channel channel, List<Cidr> trustedProxies) {
        io.netty.handler.codec.http.HttpHeaders arrived =
                ServerHttpRequestDecorator.<HttpServerRequest>getNativeRequest(request)
                        .requestHeaders();
        var head = new ExchangeHead(
                request,
                () -> ClientAddress.of(
                        channel.remoteAddress() instanceof InetSocketAddress peer ? peer : request.getRemoteAddress(),
                        arrived::getAll,
                        trustedProxies),
                Map.of());
        if (arrived instanceof UnreadableRequests.StandIn unreadable) {
            head.path = unreadable.path();
            head.refusal = unreadable.refusal();
            head.readable = false;
        }
        return head;
    }

    static ExchangeHead ofSample(
            ServerHttpRequest request, List<Cidr> trustedProxies, Map<String, String> assumedTags) {
        return new ExchangeHead(
                request,
                () -> ClientAddress.of(request.getRemoteAddress(), request.getHeaders()::getOrEmpty, trustedProxies),
                assumedTags);
    }

    @Nullable
    Refusal refusal() {
        return refusal;
    }

    /** False if the request only stands in for one that the server could not read. */
    boolean readable() {
        return readable;
    }

    /** The exchange with this head, and with its path spelt in the one way. */
    ServerWebExchange putOn(ServerWebExchange exchange) {
        exchange.getAttributes().put(ATTRIBUTE, this);
        return encodedPath.equals(request.getURI().getRawPath())
                ? exchange
                : exchange.mutate()
                        .request(request.mutate().path(encodedPath).build())
                        .build();
    }

    static boolean readsOnly(HttpMethod method) {
        return HttpMethod.GET.equals(method) || HttpMethod.HEAD.equals(method) || HttpMethod.OPTIONS.equals(method);
    }

    /** Not only POST, since some backends do not look at the method. */
    static @Nullable Api inferenceApi(HttpMethod method, String canonicalPath, Route route) {
        return readsOnly(method)
                ? null
                : Routes.toPool(route) ? Api.endingAtPool(canonicalPath) : Api.endingOf(canonicalPath);
    }

    @Override
    public String method() {
        return request.getMethod().name();
    }

    @Override
    public String path() {
        return path;
    }

    @Override
    public @Nullable String header(String name) {
        return request.getHeaders().getFirst(name);
    }

    @Override
    public List<String> headers(String name) {
        return request.getHeaders().getOrEmpty(name);
    }

    @Override
    public @Nullable String query(String name) {
        return request.getQueryParams().getFirst(name);
    }

    @Override
    public ClientAddress address() {
        if (foundAddress == null) {
            foundAddress = address.get();
        }
        return foundAddress;
    }

    @Override
    public @Nullable String assumedTag(String name) {
        return assumedTags.get(name);
    }
}
