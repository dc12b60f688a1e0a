package io.olc.app.mock;

/** One API's answer to one request. */
interface Reply {
    Work work();

    /** The unstreamed body, as a value for Jackson to write. */
    Object whole();

    /** A reply that the caller may ask to have streamed. */
    interface Streamable extends Reply {
        boolean streamed();

        default String streamType() {
            return "text/event-stream; charset=utf-8";
        }

        /** What is sent before the call is queued. */
        default String opening() {
            return "";
        }

        String events(MockToken token);

        String closing();
    }
}
