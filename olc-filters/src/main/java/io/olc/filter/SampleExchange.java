package io.olc.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.util.NetUtil;
import io.olc.decision.Sample;
import io.olc.llm.Api;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.AbstractServerHttpRequest;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.SslInfo;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.i18n.AcceptHeaderLocaleContextResolver;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Dresses a {@link Sample} as a request for the predicates of routes. */
final class SampleExchange {
    private SampleExchange() {}

    /** @throws IllegalArgumentException if no such request could arrive */
    static ServerWebExchange of(Sample sample, ServerCodecConfigurer codecs) {
        HttpHeaders headers = new HttpHeaders();
        requireNonNullElse(sample.headers(), Map.<String, String>of()).forEach(headers::add);
        if (sample.key() != null) {
            headers.setBearerAuth(sample.key());
        }
        InetAddress ip = NetUtil.createInetAddressFromIpAddressString(requireNonNullElse(sample.ip(), "127.0.0.1"));
        if (ip == null) {
            throw new IllegalArgumentException("'" + sample.ip() + "' is not an IP address.");
        }
        HttpMethod method =
                HttpMethod.valueOf(requireNonNullElse(sample.method(), "POST").toUpperCase(Locale.ROOT));
        var request = new Request(
                method, uri(sample, headers), headers, ip, body(sample).getBytes(UTF_8));
        return new DefaultServerWebExchange(
                request, new Response(), exchange -> Mono.empty(), codecs, new AcceptHeaderLocaleContextResolver());
    }

    private static URI uri(Sample sample, HttpHeaders headers) {
        String path = requireNonNullElse(sample.path(), Api.CHAT.path());
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException("The path must start with a slash.");
        }
        try {
            return new URI("http://" + requireNonNullElse(headers.getFirst(HttpHeaders.HOST), "localhost") + path);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("The path or the Host header is malformed: " + e.getReason() + ".", e);
        }
    }

    static String body(Sample sample) {
        if (sample.body() != null) {
            if (sample.model() != null || sample.stream() != null) {
                throw new IllegalArgumentException("Give either a body, or a model and whether it streams.");
            }
            return sample.body();
        }
        ObjectNode body = JsonNodeFactory.instance.objectNode().put("stream", Boolean.TRUE.equals(sample.stream()));
        return (sample.model() == null ? body : body.put("model", sample.model())).toString();
    }

    static String form(Sample sample) {
        String field = "--b\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n";
        return field.formatted("model", requireNonNullElse(sample.model(), ""))
                + field.formatted("stream", Boolean.TRUE.equals(sample.stream())) + "--b--";
    }

    private static final class Request extends AbstractServerHttpRequest {
        private final InetAddress ip;
        private final byte[] body;

        Request(HttpMethod method, URI uri, HttpHeaders headers, InetAddress ip, byte[] body) {
            super(method, uri, null, headers);
            this.ip = ip;
            this.body = body;
        }

        @Override
        public InetSocketAddress getRemoteAddress() {
            return new InetSocketAddress(ip, 0);
        }

        @Override
        public Flux<DataBuffer> getBody() {
            return Flux.defer(() -> Mono.just(DefaultDataBufferFactory.sharedInstance.wrap(body)));
        }

        @Override
        protected MultiValueMap<String, HttpCookie> initCookies() {
            MultiValueMap<String, HttpCookie> cookies = new LinkedMultiValueMap<>();
            getHeaders().getOrEmpty(HttpHeaders.COOKIE).stream()
                    .flatMap(header -> ServerCookieDecoder.STRICT.decodeAll(header).stream())
                    .forEach(cookie -> cookies.add(cookie.name(), new HttpCookie(cookie.name(), cookie.value())));
            return cookies;
        }

        @Override
        protected @Nullable SslInfo initSslInfo() {
            return null;
        }

        @Override
        @SuppressWarnings("TypeParameterUnusedInFormals") // as the framework declares it
        public <T> T getNativeRequest() {
            throw new IllegalStateException("a sample has no connection");
        }
    }

    private static final class Response extends AbstractServerHttpResponse {
        Response() {
            super(DefaultDataBufferFactory.sharedInstance);
        }

        @Override
        @SuppressWarnings("TypeParameterUnusedInFormals") // as the framework declares it
        public <T> T getNativeResponse() {
            throw new IllegalStateException("a sample has no connection");
        }

        @Override
        protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> body) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> writeAndFlushWithInternal(Publisher<? extends Publisher<? extends DataBuffer>> body) {
            return Mono.empty();
        }

        @Override
        protected void applyStatusCode() {}

        @Override
        protected void applyHeaders() {}

        @Override
        protected void applyCookies() {}
    }
}
