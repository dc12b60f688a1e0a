package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.olc.llm.Api;
import io.olc.model.RefusedException;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Kept messages go ahead of a call's own, none of which is lost, and the rest of its body stays as it was. */
public final class ConversationFuzzer {
    private static final String KEPT_TURN = "{\"role\":\"user\",\"content\":\"q\"},{\"role\":\"assistant\"}";

    private ConversationFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) {
        check(Api.CHAT, body, "{\"role\":\"system\",\"content\":\"kept\"}");
        check(Api.MESSAGES, body, "\"kept\"");
    }

    private static void check(Api api, byte[] body, String keptSystem) {
        LlmRequest request;
        Conversation.Question question;
        try {
            request = api.read(body, List.of());
            question = Conversation.read(request);
        } catch (RefusedException refused) {
            return;
        }
        ObjectNode expected = (ObjectNode) RequestFuzzer.treeOf(RequestFuzzer.decoded(body));
        ArrayNode system = list(question.system());
        ArrayNode said = list(question.messages());
        List<JsonNode> sent = expected.get("messages").valueStream().toList();
        if (api == Api.CHAT) {
            assertEquals(sent.size(), system.size() + said.size());
            assertTrue(sent.stream().allMatch(message -> has(system, message) || has(said, message)));
        } else {
            assertEquals(sent, said.valueStream().toList());
            assertEquals(expected.hasNonNull("system") ? expected.get("system") : null, system.get(0));
        }

        ArrayNode inForce = system.isEmpty() ? list(keptSystem.getBytes(UTF_8)) : system;
        ArrayNode messages = expected.putArray("messages");
        if (api == Api.CHAT) {
            messages.addAll(inForce);
        } else {
            expected.set("system", inForce.get(0));
        }
        messages.addAll(list(KEPT_TURN.getBytes(UTF_8))).addAll(said);
        byte[] whole = Conversation.body(request, keptSystem.getBytes(UTF_8), List.of(KEPT_TURN.getBytes(UTF_8)));
        assertEquals(expected, RequestFuzzer.treeOf(RequestFuzzer.decoded(whole)));
    }

    private static ArrayNode list(byte[] joined) {
        return (ArrayNode) RequestFuzzer.treeOf("[" + new String(joined, UTF_8) + "]");
    }

    private static boolean has(ArrayNode list, JsonNode message) {
        return list.valueStream().anyMatch(message::equals);
    }
}
