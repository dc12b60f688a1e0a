package io.olc.llm.request;

import java.util.List;

/**
 * What a request feeds to the model.
 *
 * @param prompts how many prompts are each completed on their own
 * @param measurable whether all of the input is text or token ids in the body, so that its count says something
 *     about the model's bytes per token
 * @param mediaIds where in the body the text of each medium's {@code uuid} begins
 */
public record PromptSize(
        long textBytes,
        TextMix.Shares mix,
        long fixedTokens,
        long prompts,
        boolean measurable,
        boolean hasTools,
        List<Integer> mediaIds,
        PromptLayout layout) {}
