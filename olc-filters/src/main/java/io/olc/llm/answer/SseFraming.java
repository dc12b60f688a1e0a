package io.olc.llm.answer;

import io.olc.llm.Bytes;

/** Server-sent events: JSON in {@code data:} lines, and a blank line after each event. Lines end in LF or CRLF. */
final class SseFraming extends Framing {
    private static final String DATA = "data:";

    /** The start of the current line: enough to tell every line that matters. */
    private final byte[] head = new byte[16];

    private int headLength;

    @Override
    void readLine(byte[] bytes, int from, int to, Listener listener) {
        int nameLeft = Math.max(0, DATA.length() - headLength);
        int copied = Math.min(to - from, head.length - headLength);
        System.arraycopy(bytes, from, head, headLength, copied);
        headLength += copied;
        if (Bytes.startWith(head, headLength, DATA)) {
            listener.onData(bytes, from + nameLeft, to);
        }
    }

    @Override
    boolean endLine(Listener listener) {
        int length = headLength > 0 && head[headLength - 1] == '\r' ? headLength - 1 : headLength;
        headLength = 0;
        if (Bytes.spell(head, length, "data: [DONE]") || Bytes.spell(head, length, "data:[DONE]")) {
            listener.onDone();
        } else if (Bytes.spell(head, length, "event: error")
                || Bytes.spell(head, length, "event:error")
                || Bytes.startWith(head, length, "error:")) {
            listener.onError();
        }
        return length == 0;
    }

    @Override
    String errorEvent(String json, boolean named) {
        return (named ? "event: error\n" : "") + "data: " + json + separator();
    }

    @Override
    String separator() {
        return "\n\n";
    }
}
