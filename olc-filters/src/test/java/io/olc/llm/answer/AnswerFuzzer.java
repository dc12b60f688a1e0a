package io.olc.llm.answer;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.Unpooled;
import io.olc.llm.Api;
import io.olc.llm.request.RequestFuzzer;
import java.util.Arrays;
import java.util.List;

/** What history keeps of an answer is the same however it is cut, and is an assistant's message within the cap. */
public final class AnswerFuzzer {
    private static final int MAX_BYTES = 1000;

    private AnswerFuzzer() {}

    public static void fuzzerTestOneInput(byte[] answer) {
        int pieceBytes = 1 + Math.floorMod(Arrays.hashCode(answer), 40);
        for (Api api : List.of(Api.CHAT, Api.MESSAGES)) {
            for (boolean stream : List.of(true, false)) {
                byte[] message = kept(api, stream, answer, answer.length);
                assertArrayEquals(message, kept(api, stream, answer, pieceBytes));
                if (message != null) {
                    assertTrue(message.length <= MAX_BYTES);
                    assertNotNull(RequestFuzzer.decoded(message));
                    assertEquals(
                            "assistant",
                            AssistantMessage.JSON.readTree(message).path("role").asString());
                }
            }
        }
    }

    private static byte[] kept(Api api, boolean stream, byte[] answer, int pieceBytes) {
        AnswerRecorder recorder = AnswerRecorder.of(api, stream, MAX_BYTES);
        for (int from = 0; from < answer.length; from += pieceBytes) {
            recorder.see(Unpooled.wrappedBuffer(answer, from, Math.min(pieceBytes, answer.length - from)));
        }
        return recorder.message();
    }
}
