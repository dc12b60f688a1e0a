package io.olc.app.mock;

import java.util.List;

/**
 * What a call asks of the model.
 *
 * @param n the choices for each prompt
 * @param outputTokens the length of each choice
 * @param capped whether the caller's cap set that length
 */
record Work(List<Prompt> prompts, int n, int outputTokens, boolean capped) {
    private static final int MAX_CHOICES = 16_384;
    private static final int MAX_OUTPUT_TOKENS = 10_000_000;

    Work {
        if (prompts.isEmpty() || prompts.stream().anyMatch(prompt -> prompt.tokens() == 0)) {
            throw Rejection.badRequest("The prompt cannot be empty.");
        }
        long choices = (long) prompts.size() * n;
        if (choices > MAX_CHOICES || choices * outputTokens > MAX_OUTPUT_TOKENS) {
            throw Rejection.badRequest("A call may ask for %d choices and %d output tokens at most."
                    .formatted(MAX_CHOICES, MAX_OUTPUT_TOKENS));
        }
    }

    /** Reading prompts with no output, as for embeddings. */
    static Work reading(List<Prompt> prompts) {
        return new Work(prompts, 1, 0, false);
    }

    int choices() {
        return prompts.size() * n;
    }

    Prompt promptOf(int choice) {
        return prompts.get(choice / n);
    }

    /** Each prompt counts once, however many choices it has. */
    int totalInput() {
        return prompts.stream().mapToInt(Prompt::tokens).sum();
    }

    /** The part of the input that the prefix cache had. */
    int cachedInput() {
        return prompts.stream().mapToInt(Prompt::cachedTokens).sum();
    }

    int totalOutput() {
        return choices() * outputTokens;
    }

    /** The token that comes at this index when the choices take turns. */
    MockToken tokenInTurn(int index) {
        return new MockToken(index % choices(), index / choices());
    }

    String finishReason() {
        return capped ? "length" : "stop";
    }
}
