package io.olc.bench.sizes;

import io.olc.bench.rig.ChatBody;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/** The ways in which a call comes to be large. */
enum Shape {
    PROSE("prose with quotes and newlines"),
    STREAMED("the same, streamed"),
    CODE("source code"),
    NON_ASCII("Russian, Chinese, French and emoji"),
    ESCAPED("the same, in Unicode escapes"),
    MESSAGES("short messages"),
    IMAGE("a base64 image"),
    TOKEN_IDS("token ids"),
    FLOAT_REPLY("embeddings reply, numbers"),
    BASE64_REPLY("embeddings reply, base64");

    static final String MODEL = "bulk";

    private static final int DIMENSIONS = 1024;
    private static final String ENGLISH = "the of and a to in is that it was for gateway request model answer tokens "
            + "between however, limit. doesn’t people through \"quoted\" another something result, said. end.\n\n";
    private static final String SOURCE = "if (count > 0) {\n\t\t }\n\t return value;\n \"name\": = items[i] for "
            + "log.info(\"done\\n\");\n\t\t final String new + null) int // self.total result";
    private static final String FOREIGN =
            "запрос модель и в ответ, очередь. 网关把请求转发给模型， 每个租户都有限额。\n 今天天气很好 réponse déjà le de file 🙂";

    final String title;

    Shape(String title) {
        this.title = title;
    }

    boolean isReply() {
        return this == FLOAT_REPLY || this == BASE64_REPLY;
    }

    String path() {
        if (isReply()) {
            return "/v1/embeddings";
        }
        return this == TOKEN_IDS ? "/v1/completions" : ChatBody.PATH;
    }

    /** A request of about this size, or one whose reply is. */
    byte[] body(int bytes) {
        if (isReply()) {
            double bytesEach = this == FLOAT_REPLY ? 12.3 : Float.BYTES * 4.0 / 3;
            return json((int) Math.round(bytes / bytesEach / DIMENSIONS));
        }
        int sample = 10_000;
        return json((int) ((long) sample * bytes / json(sample).length));
    }

    /** With so many words, messages, bytes of image, token ids or inputs. */
    private byte[] json(int count) {
        var random = new Random(1);
        var body = new LinkedHashMap<String, Object>();
        body.put("model", MODEL);
        body.putAll(
                switch (this) {
                    case PROSE, STREAMED -> chat(text(ENGLISH, count, random));
                    case CODE -> chat(text(SOURCE, count, random));
                    case NON_ASCII, ESCAPED -> chat(text(FOREIGN, count, random));
                    case MESSAGES ->
                        Map.of(
                                "messages",
                                Stream.generate(() -> message(
                                                random.nextBoolean() ? "user" : "assistant",
                                                text(ENGLISH, 3 + random.nextInt(30), random)))
                                        .limit(count)
                                        .toList());
                    case IMAGE -> chat(List.of(Map.of("type", "text", "text", "What is this?"), image(count, random)));
                    case TOKEN_IDS ->
                        Map.of(
                                "prompt",
                                random.doubles(count)
                                        .mapToInt(x -> (int) (128_000 * x * x * x))
                                        .toArray());
                    case FLOAT_REPLY, BASE64_REPLY ->
                        Map.of(
                                "input",
                                Stream.generate(() -> text(ENGLISH, 8, random))
                                        .limit(count)
                                        .toList(),
                                "dimensions",
                                DIMENSIONS,
                                "encoding_format",
                                this == FLOAT_REPLY ? "float" : "base64");
                });
        if (!isReply()) {
            body.put("max_tokens", 4);
            body.put("stream", this == STREAMED);
        }
        var writer = JsonMapper.shared().writer();
        return (this == ESCAPED ? writer.with(JsonWriteFeature.ESCAPE_NON_ASCII) : writer).writeValueAsBytes(body);
    }

    private static Map<String, Object> chat(Object content) {
        return Map.of("messages", List.of(message("user", content)));
    }

    private static Map<String, Object> message(String role, Object content) {
        return Map.of("role", role, "content", content);
    }

    private static Map<String, Object> image(int bytes, Random random) {
        byte[] image = new byte[bytes];
        random.nextBytes(image);
        String url = "data:image/jpeg;base64," + Base64.getEncoder().encodeToString(image);
        return Map.of("type", "image_url", "image_url", Map.of("url", url));
    }

    /** In random order, which a branch predictor cannot learn. */
    private static String text(String vocabulary, int words, Random random) {
        String[] choices = vocabulary.split(" ", -1);
        return String.join(
                " ",
                random.ints(words, 0, choices.length).mapToObj(i -> choices[i]).toList());
    }
}
