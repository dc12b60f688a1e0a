package io.olc.llm.answer;

import io.olc.llm.Bytes;

/** How a stream's lines make up events. It takes the stream in pieces, and keeps only the start of a line. */
abstract sealed class Framing permits LineFraming, SseFraming {
    interface Listener {
        /** Takes the next part of the current event's JSON. */
        void onData(byte[] bytes, int from, int to);

        /** @param end just past the event, in the array that is being read */
        void onEventEnd(int end);

        /** The line {@code data: [DONE]}. */
        default void onDone() {}

        /** A line that marks its event as an error. */
        default void onError() {}
    }

    final void read(byte[] bytes, int size, Listener listener) {
        for (int at = 0; at < size; ) {
            int newline = Bytes.findNewline(bytes, at, size);
            if (newline > at) {
                readLine(bytes, at, newline, listener);
            }
            at = newline + 1;
            if (newline < size && endLine(listener)) {
                listener.onEventEnd(at);
            }
        }
    }

    /** Ends the last event, which may lack its line ends. */
    final void end(Listener listener) {
        endLine(listener);
        listener.onEventEnd(0);
    }

    /** Takes part of a line, without its line feed. */
    abstract void readLine(byte[] bytes, int from, int to, Listener listener);

    /** Returns whether the line ends an event. */
    abstract boolean endLine(Listener listener);

    /** The text of an error event. */
    abstract String errorEvent(String json, boolean named);

    /** What ends an event that was cut short. */
    abstract String separator();
}
