package io.olc.bench.wide;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Http;
import io.olc.bench.wide.ApiShape.Size;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/** A call of one size on each route, with a gateway and a server that answer it. */
final class RouteCalls {
    record Row(String name, RawRequest direct, RawRequest proxied) {}

    private static final String MODEL = ApiShape.MODEL;
    private static final String STORED = "/v1/responses/resp_1";
    private static final String SETTINGS = """
            pools: {p: {endpoints: ['%1$s']}}
            routes: [{id: url, uri: '%1$s', predicates: [Path=/url/**], filters: [StripPrefix=1]}]
            """;

    final List<Row> rows = new ArrayList<>();
    private final CannedServer server;
    private final Size size;
    private final Gateway gateway;

    RouteCalls(BenchRig rig, CannedServer server, Size size) throws IOException, InterruptedException {
        this.server = server;
        this.size = size;
        List<String> models = IntStream.range(0, size.texts)
                .mapToObj(i -> i == 0 ? MODEL : MODEL + i)
                .toList();
        server.answer("/health", Map.of());
        server.answer(
                "/v1/models",
                Map.of("data", models.stream().map(id -> Map.of("id", id)).toList()));
        gateway = Gateway.serve(rig, SETTINGS.formatted(server.url()) + Gateway.tenants(1) + Gateway.RULES);
        List<String> texts = Collections.nCopies(size.texts, new Prose().take(ApiShape.TEXT_CHARACTERS));
        addTexts(texts);
        addAudio();
        server.answer(
                "/api/tags",
                Map.of(
                        "models",
                        models.stream().map(id -> Map.of("name", id, "size", 1)).toList()));
        add("ollama-tags", "/api/tags", "/api/tags", url -> RawRequest.get(url, MODEL));
        addStored(texts);
    }

    private void addTexts(List<String> texts) {
        String prompt = String.join("", texts);
        int tokens = prompt.length() / 4;
        var usage = Map.of("prompt_tokens", tokens, "total_tokens", tokens);
        var scores = Collections.nCopies(texts.size(), Map.of("index", 0, "score", 0.123456));
        var vectors = Collections.nCopies(texts.size(), Map.of("data", Collections.nCopies(1024, 0.123456789)));
        post(
                "/tokenize",
                Map.of("prompt", prompt),
                Map.of("tokens", IntStream.range(0, tokens).toArray()));
        post("/v1/messages/count_tokens", Map.of("messages", ApiShape.messages(texts)), Map.of("input_tokens", tokens));
        post("/pooling", Map.of("input", texts), Map.of("data", vectors, "usage", usage));
        post("/classify", Map.of("input", texts), Map.of("data", scores, "usage", usage));
        post("/v1/rerank", Map.of("query", "Which?", "documents", texts), Map.of("results", scores, "usage", usage));
        post("/v1/score", Map.of("text_1", "Which?", "text_2", texts), Map.of("data", scores, "usage", usage));
    }

    private void post(String path, Map<String, ?> fields, Object answer) {
        var body = new HashMap<String, Object>(fields);
        body.put("model", MODEL);
        server.answer(path, answer);
        add(path.substring(path.lastIndexOf('/') + 1), path, path, url -> RawRequest.post(url, body, "}"));
    }

    private void addAudio() {
        String path = "/v1/audio/transcriptions";
        byte[] sound = new byte[100_000 * size.texts];
        new Random(1).nextBytes(sound);
        String model = part("name=model", MODEL);
        String file = part("name=file; filename=a.mp3", new String(sound, ISO_8859_1));
        server.answer(path, Map.of("text", "Hello", "usage", Map.of("seconds", sound.length / 16_000)));
        add("audio", path, path, url -> form(url, model + file));
        add("audio-file-first", path, path, url -> form(url, file + model));
        add("audio-to-url", path, "/url" + path, url -> form(url, file + model));
    }

    private static String part(String disposition, String value) {
        return "--boundary\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + "\r\n";
    }

    private static RawRequest form(URI url, String parts) {
        return new RawRequest(
                url,
                Map.of("Content-Type", "multipart/form-data; boundary=boundary"),
                (parts + "--boundary--\r\n").getBytes(ISO_8859_1),
                "seconds");
    }

    /** The gateway gives a response an id of its own. */
    private void addStored(List<String> texts) throws IOException, InterruptedException {
        var response =
                Map.of("id", "resp_1", "object", "response", "status", "completed", "output", ApiShape.messages(texts));
        server.answer("/v1/responses", response);
        server.answer(STORED, response);
        String created = Http.send(HttpRequest.newBuilder(gateway.url().resolve("/v1/responses"))
                        .header("Authorization", Gateway.AUTHORIZATION)
                        .POST(HttpRequest.BodyPublishers.ofString("{\"model\":\"" + MODEL + "\",\"input\":\"Hi\"}")))
                .body();
        String id = JsonMapper.shared().readTree(created).path("id").asString("");
        add("stored-response", STORED, "/v1/responses/" + id, url -> RawRequest.get(url, "}"));
    }

    private void add(String name, String atServer, String atGateway, Function<URI, RawRequest> ask) {
        rows.add(new Row(
                name + "/" + ApiShape.word(size),
                ask.apply(server.url().resolve(atServer)),
                ask.apply(gateway.url().resolve(atGateway)).by(Gateway.AUTHORIZATION)));
    }
}
