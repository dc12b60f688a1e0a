package io.olc.app.rig;

import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Both sides of a conversation in which the answer to {@code q} is {@code re:q}. */
public final class Talk {
    public static final String CHAT = "/v1/chat/completions";
    public static final String MESSAGES = "/v1/messages";

    private Talk() {}

    /** A turn with one message, and any more fields. */
    public static Request ask(String session, String text, String... fields) {
        Request chat = Request.chat(fields);
        return chat.withBody(chat.body().replace("Hi there", text)).header("X-Session-Id", session);
    }

    public static Request read(String session) {
        return Request.get("/olc/sessions/" + session);
    }

    public static Request delete(String session) {
        return new Request("DELETE", read(session).target(), "", "");
    }

    /** Answers in the call's API, streamed if it asks. */
    public static void reply(BackendCall call) {
        List<String> said = said(call);
        String text = "re:" + said.get(said.size() - 1);
        boolean stream = json(call.body()).path("stream").asBoolean(false);
        if (call.target().equals(MESSAGES)) {
            String block = "{'type':'text','text':'" + text + "'}";
            replyInBlock(
                    call,
                    stream ? "{'type':'text','text':''}" : block,
                    "{'type':'text_delta','text':'re:'}",
                    "{'type':'text_delta','text':'" + text.substring(3) + "'}");
        } else if (stream) {
            call.beginStream()
                    .chunk(BackendCall.token("re:"))
                    .chunk(BackendCall.token(text.substring(3)))
                    .endStream(10, 2);
        } else {
            call.answer(200, BackendCall.completion(text, 10, 2));
        }
    }

    /** Answers a Messages call with one block, and if it asks for a stream, the deltas. Single quotes become double. */
    public static void replyInBlock(BackendCall call, String block, String... deltas) {
        String message =
                "{'id':'i','type':'message','role':'assistant','model':'m','content':[%s],'usage':{'input_tokens':10,'output_tokens':2}}";
        if (!json(call.body()).path("stream").asBoolean(false)) {
            call.answer(200, message.formatted(block).replace('\'', '"'));
            return;
        }
        call.beginStream().chunk(event("message_start", ",'message':" + message.formatted("")));
        call.chunk(event("content_block_start", ",'index':0,'content_block':" + block));
        for (String delta : deltas) {
            call.chunk(event("content_block_delta", ",'index':0,'delta':" + delta));
        }
        call.chunk(event("content_block_stop", ",'index':0"));
        call.chunk(event("message_delta", ",'delta':{'stop_reason':'end_turn'},'usage':{'output_tokens':2}"));
        call.chunk(event("message_stop", "")).end();
    }

    private static String event(String type, String members) {
        return "event: %s\ndata: {'type':'%s'%s}\n\n"
                .formatted(type, type, members)
                .replace('\'', '"');
    }

    /** The text of each message in the backend's latest call. */
    public static List<String> heardBy(ScriptedBackend backend) {
        return said(latest(backend));
    }

    public static BackendCall latest(ScriptedBackend backend) {
        List<BackendCall> calls = backend.calls();
        return calls.get(calls.size() - 1);
    }

    private static List<String> said(BackendCall call) {
        return said(json(call.body()));
    }

    public static List<String> said(JsonNode conversation) {
        return conversation
                .path("messages")
                .valueStream()
                .map(message -> message.path("content"))
                .map(content -> (content.isArray() ? content.at("/0/text") : content).asString(""))
                .toList();
    }

    public static JsonNode json(String text) {
        return JsonMapper.shared().readTree(text);
    }
}
