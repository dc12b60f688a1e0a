package io.olc.llm.dialect;

import static io.olc.llm.dialect.FieldValues.UNKNOWN;

import io.olc.llm.answer.Meter;
import io.olc.llm.request.LlmRequest;
import org.jspecify.annotations.Nullable;

/**
 * OpenAI's chat and completions. Usage beside a choice is that choice's, cumulative (vLLM's continuous usage, TGI,
 * llama.cpp). Usage without one is the call's total, except that llama.cpp reports each choice on its own.
 */
public final class OpenAiDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.CHOICE, "choices")
            .watch(AnswerField.INDEX, "choices.index")
            .watch(AnswerField.FINISH, "choices.finish_reason")
            .watch(AnswerField.TEXT, "choices.text")
            .watch(AnswerField.USAGE, "usage")
            .watch(AnswerField.INPUT, "usage.prompt_tokens")
            .watch(AnswerField.OUTPUT, "usage.completion_tokens")
            .watch(AnswerField.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(AnswerField.TIMED_INPUT, "timings.prompt_n")
            .watch(AnswerField.TIMED_CACHE, "timings.cache_n")
            .watch(AnswerField.TIMED_OUTPUT, "timings.predicted_n")
            .watch(AnswerField.EXTENSION, "sglext")
            .watch(AnswerField.ERROR, "error");

    static {
        for (String message : new String[] {"choices.delta.", "choices.message."}) {
            PATHS.watch(AnswerField.TEXT, message + "content", message + "refusal", message + "function_call.arguments")
                    .watch(
                            AnswerField.TEXT,
                            message + "tool_calls.function.name",
                            message + "tool_calls.function.arguments")
                    .watch(AnswerField.REASONING, message + "reasoning")
                    .watch(AnswerField.REASONING_CONTENT, message + "reasoning_content");
        }
    }

    private record ByChoice(IndexedCounts input, IndexedCounts cached, IndexedCounts output) {}

    private @Nullable ByChoice byChoice;
    private long latestIndex;
    private long choicesSeen;

    OpenAiDialect(LlmRequest request) {
        super(request, PATHS);
    }

    /** Whether an event is the one that {@code include_usage} adds. */
    public static boolean isOnlyUsage(FieldValues event) {
        return event.has(AnswerField.USAGE)
                && !event.has(AnswerField.CHOICE)
                && !event.has(AnswerField.EXTENSION)
                && !event.has(AnswerField.ERROR);
    }

    @Override
    public void readEvent(FieldValues event) {
        failed |= event.has(AnswerField.ERROR);
        if (event.has(AnswerField.CHOICE)) {
            sawOutput |= !event.has(AnswerField.ERROR);
            latestIndex = Math.max(0, event.number(AnswerField.INDEX));
            choicesSeen = Math.max(choicesSeen, latestIndex + 1);
            finishedChoices += event.orZero(AnswerField.FINISH);
            tokenCount.addText(event.textBytes());
        }
        if ((!event.has(AnswerField.USAGE) && !event.has(AnswerField.TIMED_OUTPUT)) || isPlaceholder(event)) {
            return;
        }
        if (event.orZero(AnswerField.CHOICE) == 1 || coversOneChoice(event)) {
            reportLatestChoice(event);
        } else {
            reportTotal(event);
        }
    }

    /** Ollama puts a usage of zeros on every event of a completion. */
    private static boolean isPlaceholder(FieldValues event) {
        return event.has(AnswerField.CHOICE) && input(event) == 0 && output(event) == 0;
    }

    @Override
    public void readDone() {
        terminated = true;
    }

    @Override
    public void readDocument(FieldValues document, boolean closed) {
        long choices = document.orZero(AnswerField.CHOICE);
        if (choices < 2 || !coversOneChoice(document)) {
            tokenCount.addText(document.textBytes());
            reportTotal(document);
            return;
        }
        boolean onePrompt = request.prompt().prompts() == 1;
        tokenCount.reportInput(input(document), cached(document), onePrompt);
        if (document.choicesAtCap() == choices) {
            // All ran into the same cap, so all are as long as the one that was counted.
            tokenCount.reportOutput(Math.min(output(document) * choices, Meter.MAX_REPORTED_TOKENS), onePrompt);
        } else {
            tokenCount.reportOutput(output(document), false);
            tokenCount.addText(document.textBytes() - document.firstChoiceBytes());
        }
    }

    private void reportTotal(FieldValues values) {
        tokenCount.reportInput(input(values), cached(values), true);
        tokenCount.reportOutput(output(values), true);
    }

    private void reportLatestChoice(FieldValues event) {
        if (byChoice == null) {
            byChoice = new ByChoice(new IndexedCounts(), new IndexedCounts(), new IndexedCounts());
        }
        // The choices of one prompt each repeat its count.
        long prompts = request.prompt().prompts();
        long prompt = Math.min(latestIndex / request.choicesPerPrompt(), prompts - 1);
        byChoice.input.set(prompt, input(event));
        byChoice.cached.set(prompt, cached(event));
        tokenCount.reportInput(byChoice.input.sum(), byChoice.cached.sum(), byChoice.input.size() == prompts);
        if (output(event) != UNKNOWN) {
            byChoice.output.set(latestIndex, output(event));
            tokenCount.reportOutput(byChoice.output.sum(), byChoice.output.size() >= choicesSeen);
        }
    }

    /** llama.cpp's {@code timings} are always one choice's, and so is usage that agrees with them. */
    private static boolean coversOneChoice(FieldValues values) {
        return values.number(AnswerField.TIMED_OUTPUT) != UNKNOWN
                && values.number(AnswerField.TIMED_OUTPUT) == output(values);
    }

    private static long input(FieldValues values) {
        if (values.has(AnswerField.INPUT)) {
            return values.number(AnswerField.INPUT);
        }
        long fresh = values.number(AnswerField.TIMED_INPUT);
        return fresh == UNKNOWN ? UNKNOWN : fresh + Math.max(0, values.number(AnswerField.TIMED_CACHE));
    }

    private static long cached(FieldValues values) {
        return values.number(values.has(AnswerField.CACHE_READ) ? AnswerField.CACHE_READ : AnswerField.TIMED_CACHE);
    }

    private static long output(FieldValues values) {
        return values.number(values.has(AnswerField.OUTPUT) ? AnswerField.OUTPUT : AnswerField.TIMED_OUTPUT);
    }
}
