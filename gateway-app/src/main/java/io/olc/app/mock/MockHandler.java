package io.olc.app.mock;

import static io.netty.handler.codec.http.HttpHeaderNames.AUTHORIZATION;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderValues.APPLICATION_JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import tools.jackson.databind.JsonNode;

/** The mock's HTTP API. It runs on one event loop. */
final class MockHandler {
    private static final int MAX_BODY_BYTES = 64 << 20;
    private static final String COUNT_TOKENS = "/v1/messages/count_tokens";
    private static final Map<String, Function<MockRequest, Reply>> APIS = Map.ofEntries(
            Map.entry("/v1/chat/completions", CompletionReply::chat),
            Map.entry("/v1/completions", CompletionReply::plain),
            Map.entry("/v1/responses", ResponsesReply::new),
            Map.entry("/v1/messages", MessagesReply::new),
            Map.entry("/v1/embeddings", PoolingReply::embeddings),
            Map.entry("/v1/rerank", PoolingReply::rerank),
            Map.entry("/v2/rerank", PoolingReply::rerank),
            Map.entry("/rerank", PoolingReply::rerank),
            Map.entry("/v1/score", PoolingReply::score),
            Map.entry("/score", PoolingReply::score),
            Map.entry("/api/chat", OllamaReply::chat),
            Map.entry("/api/generate", OllamaReply::generate),
            Map.entry("/api/embed", PoolingReply::ollamaEmbed));

    private final MockSettings settings;
    private final Generator generator;
    private final Counters counters;
    private final Supplier<EngineLoad> load;
    private long serial;

    MockHandler(MockSettings settings, Generator generator, Counters counters, Supplier<EngineLoad> load) {
        this.settings = settings;
        this.generator = generator;
        this.counters = counters;
        this.load = load;
    }

    Mono<Void> handle(HttpServerRequest request, HttpServerResponse response) {
        String path = request.fullPath();
        return Mono.defer(() -> route(path, request, response))
                .onErrorResume(Rejection.class, e -> sendJson(response.status(e.status()), e.body(path)));
    }

    private Mono<Void> route(String path, HttpServerRequest request, HttpServerResponse response) {
        boolean get = request.method().equals(HttpMethod.GET);
        if (get && path.equals("/health")) {
            return response.send();
        }
        if (get && path.equals("/metrics")) {
            String page = MockMetrics.render(settings, load.get(), counters);
            return response.header(CONTENT_TYPE, MockMetrics.CONTENT_TYPE)
                    .sendString(Mono.just(page), UTF_8)
                    .then();
        }
        checkKey(request);
        if (get && path.equals("/v1/models")) {
            return sendJson(response, models());
        }
        if (request.method().equals(HttpMethod.POST)) {
            Function<MockRequest, Reply> api = APIS.get(path);
            if (api != null) {
                return read(request).flatMap(call -> answer(api.apply(call), response));
            }
            if (path.equals(COUNT_TOKENS)) {
                return read(request).flatMap(call -> sendJson(response, MessagesReply.countTokens(call)));
            }
        }
        throw Rejection.unknownPath();
    }

    private void checkKey(HttpServerRequest request) {
        String key = settings.apiKey();
        if (key != null && !("Bearer " + key).equals(request.requestHeaders().get(AUTHORIZATION))) {
            throw Rejection.unauthorized();
        }
    }

    private Object models() {
        List<?> models = settings.models().stream()
                .map(id -> Json.object("id", id, "object", "model", "created", 0, "owned_by", "vllm", "root", id))
                .map(card -> Json.with(card, "parent", null, "max_model_len", generator.contextTokens()))
                .toList();
        return Json.object("object", "list", "data", models);
    }

    private Mono<MockRequest> read(HttpServerRequest request) {
        return request.receive()
                .collect(ByteArrayOutputStream::new, (body, piece) -> {
                    if (body.size() + piece.readableBytes() > MAX_BODY_BYTES) {
                        throw Rejection.tooLarge("The body is over " + MAX_BODY_BYTES + " bytes.");
                    }
                    body.writeBytes(ByteBufUtil.getBytes(piece));
                })
                .map(bytes -> {
                    JsonNode body = Json.readObject(bytes.toByteArray());
                    JsonNode temperature = body.path("temperature");
                    if (body.hasNonNull("temperature") && Double.isNaN(temperature.asDouble(Double.NaN))) {
                        throw Rejection.badField("temperature", "temperature must be a number.");
                    }
                    long now = Instant.now().getEpochSecond();
                    return new MockRequest(
                            body, ++serial, now, model(body), settings.outputTokens(), settings.endsNaturally());
                });
    }

    private String model(JsonNode body) {
        String model = body.path("model").asString("");
        if (model.isEmpty()) {
            return settings.models().get(0);
        }
        if (!settings.models().contains(model)) {
            throw Rejection.unknownModel(model);
        }
        return model;
    }

    private Mono<Void> answer(Reply reply, HttpServerResponse response) {
        Flux<MockToken> tokens = counters.count(reply.work(), generator.generate(reply.work()));
        if (reply instanceof Reply.Streamable stream && stream.streamed()) {
            // Reactor Netty sends the headers before it subscribes to a flux: before the call is queued, as in vLLM.
            Flux<String> events = Flux.concat(
                    Mono.just(stream.opening()).filter(text -> !text.isEmpty()),
                    tokens.map(stream::events),
                    Mono.fromSupplier(stream::closing));
            return response.header(CONTENT_TYPE, stream.streamType())
                    .sendString(events, UTF_8)
                    .then();
        }
        return tokens.then(Mono.defer(() -> sendJson(response, reply.whole())));
    }

    private static Mono<Void> sendJson(HttpServerResponse response, Object body) {
        return response.header(CONTENT_TYPE, APPLICATION_JSON)
                .send(Mono.just(Unpooled.wrappedBuffer(Json.bytes(body))))
                .then();
    }
}
