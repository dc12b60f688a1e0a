package io.olc.app.mock;

import java.util.List;

/** The mock's language: a token is a word, so that a client can write a prompt of any exact length. */
public final class Words {
    /** What each message of a conversation costs besides its words, as a chat template would. */
    public static final int MESSAGE_OVERHEAD = 4;

    /** What an image, or a clip of audio or video, costs. */
    public static final int MEDIA_TOKENS = 256;

    private static final List<String> SCRIPT = List.of(("This answer comes from a simulated model, so it says the same"
                    + " thing whatever you ask. Each word is one token, and the gateway counts every one of them as"
                    + " it goes by.")
            .split(" "));

    private Words() {}

    /** A text of exactly this many tokens; also the answer of that length. */
    public static String text(int tokens) {
        var text = new StringBuilder();
        for (int position = 0; position < tokens; position++) {
            text.append(position == 0 ? "" : " ").append(word(position));
        }
        return text.toString();
    }

    /** One token of {@link #text}, with the space before it. */
    static String token(int position) {
        return position == 0 ? word(0) : " " + word(position);
    }

    private static String word(int position) {
        return SCRIPT.get(position % SCRIPT.size());
    }
}
