package io.olc.llm;

/** How a stream's lines make up events. */
interface Framing {
    /** Takes part of a line, without its line feed, and gives the skimmer what of it is JSON. */
    void read(byte[] bytes, int from, int to, JsonSkimmer skimmer);

    /** Ends a line, tells the dialect what it signalled, and returns whether it ends an event. */
    boolean endLine(Dialect dialect);

    /** The text of an error event. */
    String errorEvent(String json, boolean named);

    /** What ends an event that was cut short. */
    String separator();
}
