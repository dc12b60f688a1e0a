package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntSupplier;

/** A stream is metered alike however it is cut, and reaches the client whole but for the usage that was added. */
public final class StreamFuzzer {
    private static final LlmRequest CHAT = Replay.request(Api.CHAT, "{'stream':true,'n':2}");
    private static final LlmRequest RESPONSES = Replay.request(Api.RESPONSES, "{'max_output_tokens':9}");
    private static final LlmRequest MESSAGES = Replay.request(Api.MESSAGES, "{}");
    private static final LlmRequest OLLAMA = Replay.request(Api.OLLAMA_CHAT, "{}");

    private static final String MARK = "\u0001";
    private static final Forwarding RUNNING = new Forwarding(null, Forwarding.UsageAsked.RUNNING, Set.of(), null);
    private static final Forwarding OWNED = new Forwarding(
            null, Forwarding.UsageAsked.NONE, Set.of(), new Forwarding.Tenancy(null, null, id -> MARK, true));

    private StreamFuzzer() {}

    public static void fuzzerTestOneInput(byte[] stream) {
        passUnchanged(RESPONSES, Replay.SSE, stream);
        passUnchanged(MESSAGES, Replay.SSE, stream);
        passUnchanged(OLLAMA, Replay.NDJSON, stream);
        Replay.Result kept = passUnchanged(CHAT, Replay.SSE, stream);
        Replay.Result removed = atAnyCut(CHAT, Replay.forwarding(null, true), Replay.SSE, stream);
        assertEquals(kept.usage(), removed.usage());

        assertEquals(kept.usage(), atAnyCut(CHAT, RUNNING, Replay.SSE, stream).usage());
        assertEquals(
                new String(stream, UTF_8).replace(MARK, ""),
                atAnyCut(RESPONSES, OWNED, Replay.SSE, stream).body().replace(MARK, ""));
        int at = 0;
        for (String event : kept.body().split("(?<=\\A\r?\n|\n\r?\n)", -1)) {
            if (removed.body().startsWith(event, at)) {
                at += event.length();
            } else {
                assertTrue(event.contains("\"usa") || event.indexOf("data:") != event.lastIndexOf("data:"), event);
            }
        }
        assertEquals(removed.body().length(), at);
    }

    static Replay.Result passUnchanged(LlmRequest request, String contentType, byte[] body) {
        Replay.Result result = atAnyCut(request, Forwarding.PLAIN, contentType, body);
        assertEquals(new String(body, UTF_8), result.body());
        Usage usage = result.usage();
        assertTrue(usage.outputTokens() >= 0 && usage.cachedTokens() >= 0, usage::toString);
        assertTrue(usage.cachedTokens() <= usage.inputTokens(), usage::toString);
        return result;
    }

    private static Replay.Result atAnyCut(LlmRequest request, Forwarding forwarding, String contentType, byte[] body) {
        var random = new Random(Arrays.hashCode(body));
        Replay.Result whole = cut(new Replay(request, forwarding, contentType), body, () -> body.length);
        int longest = List.of(2, 12, 200).get(random.nextInt(3));
        assertEquals(whole, cut(new Replay(request, forwarding, contentType), body, () -> random.nextInt(1, longest)));
        return whole;
    }

    private static Replay.Result cut(Replay replay, byte[] body, IntSupplier pieceBytes) {
        for (int from = 0, to; from < body.length; from = to) {
            to = Math.min(body.length, from + pieceBytes.getAsInt());
            replay.send(body, from, to);
        }
        return replay.end();
    }
}
