package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.util.RawValue;

/** The APIs that read text and generate none: embeddings, rerank and score. Their numbers mean nothing. */
record PoolingReply(Work work, Object whole) implements Reply {
    private static final int DIMENSIONS = 8;
    private static final int MAX_NUMBERS = 4_000_000;

    static Reply embeddings(MockRequest request) {
        Work work = Work.reading(
                request.body().has("messages") ? List.of(request.conversation("messages")) : request.prompts("input"));
        int dimensions = request.count("/dimensions").orElse(DIMENSIONS);
        if ((long) dimensions * work.choices() > MAX_NUMBERS) {
            throw Rejection.badRequest("The embeddings would hold over " + MAX_NUMBERS + " numbers.");
        }
        float[] numbers = vector(dimensions);
        // The official SDKs ask for base64 unless told otherwise.
        boolean base64 = request.body().path("encoding_format").asString("").equals("base64");
        var vector = new RawValue(Json.text(base64 ? base64(numbers) : numbers));
        return list(request, work, "embd-", i -> object("index", i, "object", "embedding", "embedding", vector));
    }

    static Reply ollamaEmbed(MockRequest request) {
        Work work = Work.reading(request.prompts("input"));
        var body = object("model", request.model(), "embeddings", each(work, i -> vector(DIMENSIONS)));
        return new PoolingReply(work, Json.with(body, "prompt_eval_count", work.totalInput()));
    }

    static Reply rerank(MockRequest request) {
        Work work = pairs(request.prompts("query"), request.prompts("documents"));
        List<Object> ranked = each(work, i -> object("index", i, "relevance_score", relevance(i)));
        int top = Math.min(ranked.size(), request.count("/top_n").orElse(ranked.size()));
        var body = object("id", "rerank-" + request.serial(), "model", request.model(), "usage", usage(work));
        return new PoolingReply(work, Json.with(body, "results", ranked.subList(0, top)));
    }

    static Reply score(MockRequest request) {
        Work work = pairs(
                request.prompts("text_1", "data_1", "queries"),
                request.prompts("text_2", "data_2", "documents", "items"));
        return list(request, work, "score-", i -> object("index", i, "object", "score", "score", relevance(i)));
    }

    /** A cross-encoder reads the query again with every document, and so caches nothing. */
    private static Work pairs(List<Prompt> queries, List<Prompt> documents) {
        if (queries.size() != 1 && queries.size() != documents.size()) {
            throw Rejection.badRequest("Give one query, or one for each document.");
        }
        return Work.reading(IntStream.range(0, documents.size())
                .mapToObj(i -> queries.get(i % queries.size()).tokens()
                        + documents.get(i).tokens())
                .map(tokens -> new Prompt(tokens, List.of()))
                .toList());
    }

    private static Reply list(MockRequest request, Work work, String idPrefix, IntFunction<Object> entry) {
        var body = object("id", idPrefix + request.serial(), "object", "list", "created", request.created());
        Json.with(body, "model", request.model(), "data", each(work, entry));
        return new PoolingReply(work, Json.with(body, "usage", Json.with(usage(work), "completion_tokens", 0)));
    }

    private static List<Object> each(Work work, IntFunction<Object> entry) {
        return IntStream.range(0, work.choices()).mapToObj(entry).toList();
    }

    private static Map<String, @Nullable Object> usage(Work work) {
        return object("prompt_tokens", work.totalInput(), "total_tokens", work.totalInput());
    }

    private static double relevance(int index) {
        return 1.0 / (index + 1);
    }

    private static float[] vector(int dimensions) {
        float[] vector = new float[dimensions];
        for (int i = 0; i < dimensions; i++) {
            vector[i] = (float) Math.sin(i + 1.0) / 16;
        }
        return vector;
    }

    private static String base64(float[] vector) {
        ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(vector);
        return Base64.getEncoder().encodeToString(bytes.array());
    }
}
