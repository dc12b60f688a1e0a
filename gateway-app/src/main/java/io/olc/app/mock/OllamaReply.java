package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Ollama's /api/chat and /api/generate, which stream lines of JSON unless told not to. */
final class OllamaReply implements Reply.Streamable {
    private static final String CAP = "/options/num_predict";

    private final MockRequest request;
    private final boolean chat;
    private final Work work;

    private OllamaReply(MockRequest request, boolean chat) {
        this.request = request;
        this.chat = chat;
        boolean unlimited = request.body().at(CAP).asInt(0) < 0;
        Prompt prompt = request.conversation(chat ? "messages" : "prompt");
        work = request.work(List.of(prompt), 1, unlimited ? OptionalInt.empty() : request.count(CAP));
    }

    static Reply chat(MockRequest request) {
        return new OllamaReply(request, true);
    }

    static Reply generate(MockRequest request) {
        return new OllamaReply(request, false);
    }

    @Override
    public Work work() {
        return work;
    }

    @Override
    public boolean streamed() {
        return request.flag("/stream", true);
    }

    @Override
    public String streamType() {
        return "application/x-ndjson";
    }

    @Override
    public Object whole() {
        return done(Words.text(work.outputTokens()));
    }

    @Override
    public String events(MockToken token) {
        return Json.text(line(Words.token(token.position()), false)) + "\n";
    }

    @Override
    public String closing() {
        return Json.text(done("")) + "\n";
    }

    private Object done(String text) {
        var line = Json.with(line(text, true), "done_reason", work.finishReason());
        return Json.with(line, "prompt_eval_count", work.totalInput(), "eval_count", work.totalOutput());
    }

    private Map<String, @Nullable Object> line(String text, boolean done) {
        var line = object("model", request.model(), "created_at", Instant.ofEpochSecond(request.created()));
        return chat
                ? Json.with(line, "message", object("role", "assistant", "content", text), "done", done)
                : Json.with(line, "response", text, "done", done);
    }
}
