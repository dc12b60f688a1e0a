package io.olc.llm.request;

import static io.olc.llm.request.BodyCursor.invalid;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.olc.llm.Api;
import io.olc.llm.Splices;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;

/** Takes a call's new messages out of its body, and puts kept ones before them. */
public final class Conversation {
    /**
     * What a call adds to its conversation. Each part is the UTF-8 JSON of messages, joined by commas, or empty.
     *
     * @param system the system and developer messages; for Messages, the value of {@code system}
     * @param continues whether the messages need the turn before: they give a tool's result ahead of any call, or there
     *     are none
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Question(byte[] system, byte[] messages, boolean continues) {}

    private record Span(int from, int to) {}

    private record Message(String role, boolean givesResult) {}

    private final byte[] body;
    private final boolean systemIsAMessage;
    // Joined as they are read, since a body may have millions of messages.
    private final ByteArrayOutputStream system = new ByteArrayOutputStream();
    private final ByteArrayOutputStream messages = new ByteArrayOutputStream();
    private boolean sawAssistant;
    private boolean resultComesFirst;
    private @Nullable Span systemValue;
    private final Span insideList;

    private Conversation(LlmRequest request) {
        if (request.choices() > 1) {
            throw invalid("'n' must be 1 in a session with history, which keeps one answer.");
        }
        body = request.body();
        systemIsAMessage = request.api() == Api.CHAT;
        try (BodyCursor cursor = new BodyCursor(body)) {
            insideList = readRoot(cursor);
        }
    }

    public static boolean supports(Api api) {
        return api == Api.CHAT || api == Api.MESSAGES;
    }

    /** @throws io.olc.model.RefusedException if history cannot take the call */
    public static Question read(LlmRequest request) {
        Conversation call = new Conversation(request);
        return new Question(
                call.system.toByteArray(),
                call.messages.toByteArray(),
                call.resultComesFirst || call.messages.size() == 0);
    }

    /** The call's body with the whole conversation in it. A system prompt in the call replaces the kept one. */
    public static byte[] body(LlmRequest request, byte[] keptSystem, List<byte[]> keptTurns) {
        return new Conversation(request).whole(keptSystem, keptTurns);
    }

    private byte[] whole(byte[] keptSystem, List<byte[]> keptTurns) {
        List<byte[]> all = new ArrayList<>();
        Splices splices = new Splices();
        if (systemIsAMessage) {
            all.add(system.size() == 0 ? keptSystem : system.toByteArray());
        } else if (system.size() == 0 && keptSystem.length > 0) {
            if (systemValue == null) {
                splices.replace(insideList.to + 1, insideList.to + 1, ",\"system\":");
                splices.replace(insideList.to + 1, insideList.to + 1, keptSystem);
            } else {
                splices.replace(systemValue.from, systemValue.to, keptSystem);
            }
        }
        all.addAll(keptTurns);
        all.add(messages.toByteArray());
        splices.replace(insideList.from, insideList.to, joined(all));
        ByteBuf spliced = splices.applyTo(Unpooled.wrappedBuffer(body), 0);
        byte[] whole = ByteBufUtil.getBytes(spliced);
        spliced.release();
        return whole;
    }

    private Span readRoot(BodyCursor cursor) {
        Span list = null;
        cursor.next();
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            cursor.next();
            if (names(key, "messages", list)) {
                list = readMessages(cursor);
            } else if (!systemIsAMessage && names(key, "system", systemValue)) {
                boolean stated = cursor.token() != JsonToken.VALUE_NULL;
                int from = cursor.tokenStart();
                cursor.skipValue();
                systemValue = new Span(from, cursor.valueEnd());
                if (stated) {
                    system.write(body, from, systemValue.to - from);
                }
            } else {
                cursor.skipValue();
            }
        }
        if (list == null) {
            throw notAList();
        }
        return list;
    }

    /** Some backends read keys in any letter case, and would take a second list in place of the kept one. */
    private static boolean names(String key, String wanted, @Nullable Span found) {
        if (!key.equalsIgnoreCase(wanted)) {
            return false;
        }
        if (found != null || !key.equals(wanted)) {
            throw invalid("'" + wanted + "' must appear once, in lower case, in a session with history.");
        }
        return true;
    }

    private Span readMessages(BodyCursor cursor) {
        if (cursor.token() != JsonToken.START_ARRAY) {
            throw notAList();
        }
        int from = cursor.tokenStart() + 1;
        while (cursor.nextElement()) {
            if (cursor.token() != JsonToken.START_OBJECT) {
                throw notAList();
            }
            int start = cursor.tokenStart();
            Message message = readMessage(cursor);
            String role = message.role;
            boolean instructs = systemIsAMessage && (role.equals("system") || role.equals("developer"));
            ByteArrayOutputStream kept = instructs ? system : messages;
            if (kept.size() > 0) {
                kept.write(',');
            }
            kept.write(body, start, cursor.tokenStart() + 1 - start);
            sawAssistant |= role.equals("assistant");
            resultComesFirst |= !instructs && !sawAssistant && message.givesResult;
        }
        return new Span(from, cursor.tokenStart());
    }

    private static Message readMessage(BodyCursor cursor) {
        String role = "";
        boolean result = false;
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            JsonToken value = cursor.next();
            if (value == JsonToken.VALUE_STRING && key.equals("role")) {
                role = cursor.shortText();
            } else if (value == JsonToken.START_ARRAY && key.equals("content")) {
                while (cursor.nextElement()) {
                    result |= readBlockType(cursor).equals("tool_result");
                }
            }
            cursor.skipValue();
        }
        return new Message(role, result || role.equals("tool") || role.equals("function"));
    }

    private static String readBlockType(BodyCursor cursor) {
        String type = "";
        if (cursor.token() != JsonToken.START_OBJECT) {
            cursor.skipValue();
            return type;
        }
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            if (cursor.next() == JsonToken.VALUE_STRING && key.equals("type")) {
                type = cursor.shortText();
            }
            cursor.skipValue();
        }
        return type;
    }

    private static RuntimeException notAList() {
        return invalid("'messages' must be a list of objects in a session with history.");
    }

    /** Messages, or runs of them, with commas between. */
    public static byte[] joined(List<byte[]> parts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(
                parts.stream().mapToInt(part -> part.length + 1).sum());
        for (byte[] part : parts) {
            if (out.size() > 0 && part.length > 0) {
                out.write(',');
            }
            out.writeBytes(part);
        }
        return out.toByteArray();
    }
}
