package io.olc.llm.answer;

/** Newline-delimited JSON: each line is an event. */
final class LineFraming extends Framing {
    @Override
    void readLine(byte[] bytes, int from, int to, Listener listener) {
        listener.onData(bytes, from, to);
    }

    @Override
    boolean endLine(Listener listener) {
        return true;
    }

    @Override
    String errorEvent(String json, boolean named) {
        return json + separator();
    }

    @Override
    String separator() {
        return "\n";
    }
}
