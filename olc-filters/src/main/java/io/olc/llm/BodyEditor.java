package io.olc.llm;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Knows where the few editable parts of a request body are, and splices changes in around the other bytes. */
final class BodyEditor {
    /** Below this size one copy costs less than a buffer of several parts. */
    private static final int COPY_BELOW_BYTES = 8 * 1024;

    private static final String INCLUDE_USAGE = "\"include_usage\":true";
    private static final Comparator<Edit> IN_BODY_ORDER =
            Comparator.comparingInt(Edit::from).thenComparingInt(Edit::to);

    private record Edit(int from, int to, String text) {}

    private final byte[] body;
    private int firstMemberAt;
    private boolean keepsAMember;
    private int modelFrom = -1;
    private int modelTo;
    private int streamOptionsAt = -1;
    private @Nullable Edit usageOn;
    private @Nullable Edit continuousUsageOff;
    private @Nullable Edit priorityRemoval;

    BodyEditor(byte[] body) {
        this.body = body;
    }

    byte[] body() {
        return body;
    }

    void rootOpensAt(int brace) {
        firstMemberAt = brace + 1;
    }

    void keepsAMember() {
        keepsAMember = true;
    }

    void modelAt(int from, int to) {
        modelFrom = from;
        modelTo = to;
    }

    void streamOptionsAt(int from) {
        streamOptionsAt = from;
    }

    void includeUsageAt(int from, int to) {
        usageOn = new Edit(from, to, "true");
    }

    /** vLLM ignores this option without {@code include_usage}; the gateway's asking must not wake it. */
    void continuousUsageAt(int from, int to) {
        continuousUsageOff = new Edit(from, to, "false");
    }

    /** The member goes with the comma after it, or if it is the last, with the comma before it. */
    void priorityAt(int keyStart, int nextTokenStart, boolean last) {
        int from = keyStart;
        while (last && keepsAMember && body[from] != ',') {
            from--;
        }
        priorityRemoval = new Edit(from, nextTokenStart, "");
    }

    ByteBuf edit(@Nullable String newModel, boolean addUsage) {
        if (newModel == null && !addUsage && priorityRemoval == null) {
            return Unpooled.wrappedBuffer(body);
        }
        List<Edit> edits = new ArrayList<>(4);
        if (newModel != null) {
            edits.add(modelEdit(ErrorBodies.quoted(newModel)));
        }
        if (addUsage) {
            edits.add(usageOn == null ? usageInsertion() : usageOn);
            if (continuousUsageOff != null) {
                edits.add(continuousUsageOff);
            }
        }
        if (priorityRemoval != null) {
            edits.add(priorityRemoval);
        }
        edits.sort(IN_BODY_ORDER);
        return splice(edits);
    }

    private Edit modelEdit(String quotedModel) {
        return modelFrom >= 0
                ? new Edit(modelFrom, modelTo, quotedModel)
                : insertion(firstMemberAt, "\"model\":" + quotedModel, keepsAMember);
    }

    private Edit usageInsertion() {
        if (streamOptionsAt < 0) {
            return insertion(firstMemberAt, "\"stream_options\":{" + INCLUDE_USAGE + "}", true);
        }
        if (body[streamOptionsAt] != '{') {
            return new Edit(streamOptionsAt, streamOptionsAt + "null".length(), "{" + INCLUDE_USAGE + "}");
        }
        int firstToken = Bytes.findQuoteOrBracket(body, streamOptionsAt + 1, body.length);
        return insertion(streamOptionsAt + 1, INCLUDE_USAGE, body[firstToken] == '"');
    }

    private static Edit insertion(int at, String member, boolean othersFollow) {
        return new Edit(at, at, othersFollow ? member + "," : member);
    }

    private ByteBuf splice(List<Edit> edits) {
        ByteBuf[] parts = new ByteBuf[2 * edits.size() + 1];
        int count = 0;
        int kept = 0;
        for (Edit edit : edits) {
            parts[count++] = Unpooled.wrappedBuffer(body, kept, edit.from - kept);
            parts[count++] = Unpooled.wrappedBuffer(edit.text.getBytes(StandardCharsets.UTF_8));
            kept = edit.to;
        }
        parts[count] = Unpooled.wrappedBuffer(body, kept, body.length - kept);
        return body.length < COPY_BELOW_BYTES ? Unpooled.copiedBuffer(parts) : Unpooled.wrappedBuffer(parts);
    }
}
