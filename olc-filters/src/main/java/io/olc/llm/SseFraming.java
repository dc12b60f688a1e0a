package io.olc.llm;

/** Server-sent events: JSON in {@code data:} lines, and a blank line after each event. Lines end in LF or CRLF. */
final class SseFraming implements Framing {
    private static final String DATA = "data:";

    /** The start of the current line: enough to tell every line that matters. */
    private final byte[] head = new byte[16];

    private int headLength;

    @Override
    public void read(byte[] bytes, int from, int to, JsonSkimmer skimmer) {
        int nameLeft = Math.max(0, DATA.length() - headLength);
        int copied = Math.min(to - from, head.length - headLength);
        System.arraycopy(bytes, from, head, headLength, copied);
        headLength += copied;
        if (Bytes.startWith(head, headLength, DATA)) {
            skimmer.feed(bytes, from + nameLeft, to);
        }
    }

    @Override
    public boolean endLine(Dialect dialect) {
        int length = headLength > 0 && head[headLength - 1] == '\r' ? headLength - 1 : headLength;
        headLength = 0;
        if (Bytes.spell(head, length, "data: [DONE]") || Bytes.spell(head, length, "data:[DONE]")) {
            dialect.readDone();
        } else if (Bytes.spell(head, length, "event: error")
                || Bytes.spell(head, length, "event:error")
                || Bytes.startWith(head, length, "error:")) {
            dialect.failed = true;
        }
        return length == 0;
    }

    @Override
    public String errorEvent(String json, boolean named) {
        return (named ? "event: error\n" : "") + "data: " + json + separator();
    }

    @Override
    public String separator() {
        return "\n\n";
    }
}
