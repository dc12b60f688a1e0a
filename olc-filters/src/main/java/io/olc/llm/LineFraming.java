package io.olc.llm;

/** Newline-delimited JSON: each line is an event. */
final class LineFraming implements Framing {
    @Override
    public void read(byte[] bytes, int from, int to, JsonSkimmer skimmer) {
        skimmer.feed(bytes, from, to);
    }

    @Override
    public boolean endLine(Dialect dialect) {
        return true;
    }

    @Override
    public String errorEvent(String json, boolean named) {
        return json + separator();
    }

    @Override
    public String separator() {
        return "\n";
    }
}
