package io.olc.llm;

import static io.olc.llm.Facts.UNKNOWN;

import org.jspecify.annotations.Nullable;

/**
 * OpenAI's chat and completions. Usage beside a choice is that choice's, cumulative (vLLM's continuous usage, TGI,
 * llama.cpp). Usage without one is the call's total, except that llama.cpp reports each choice on its own.
 */
final class OpenAiDialect extends Dialect {
    private static final Place PLACES = Place.root()
            .watch(Fact.CHOICE, "choices")
            .watch(Fact.INDEX, "choices.index")
            .watch(Fact.FINISH, "choices.finish_reason")
            .watch(Fact.TEXT, "choices.text")
            .watch(Fact.USAGE, "usage")
            .watch(Fact.INPUT, "usage.prompt_tokens")
            .watch(Fact.OUTPUT, "usage.completion_tokens")
            .watch(Fact.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(Fact.TIMED_INPUT, "timings.prompt_n")
            .watch(Fact.TIMED_CACHE, "timings.cache_n")
            .watch(Fact.TIMED_OUTPUT, "timings.predicted_n")
            .watch(Fact.EXTENSION, "sglext")
            .watch(Fact.ERROR, "error");

    static {
        for (String message : new String[] {"choices.delta.", "choices.message."}) {
            PLACES.watch(Fact.TEXT, message + "content", message + "refusal", message + "function_call.arguments")
                    .watch(Fact.TEXT, message + "tool_calls.function.name", message + "tool_calls.function.arguments")
                    .watch(Fact.REASONING, message + "reasoning")
                    .watch(Fact.REASONING_CONTENT, message + "reasoning_content");
        }
    }

    private record ByChoice(IndexedCounts input, IndexedCounts cached, IndexedCounts output) {}

    private @Nullable ByChoice byChoice;
    private long latestIndex;
    private long choicesSeen;

    OpenAiDialect(LlmRequest request) {
        super(request, PLACES);
    }

    /** Whether an event is the one that {@code include_usage} adds. */
    static boolean isOnlyUsage(Facts event) {
        return event.has(Fact.USAGE) && !event.has(Fact.CHOICE) && !event.has(Fact.EXTENSION) && !event.has(Fact.ERROR);
    }

    @Override
    void readEvent(Facts event) {
        failed |= event.has(Fact.ERROR);
        if (event.has(Fact.CHOICE)) {
            sawOutput |= !event.has(Fact.ERROR);
            latestIndex = Math.max(0, event.number(Fact.INDEX));
            choicesSeen = Math.max(choicesSeen, latestIndex + 1);
            finishedChoices += event.orZero(Fact.FINISH);
            tally.addText(event.textBytes());
        }
        if ((!event.has(Fact.USAGE) && !event.has(Fact.TIMED_OUTPUT)) || isPlaceholder(event)) {
            return;
        }
        if (event.orZero(Fact.CHOICE) == 1 || coversOneChoice(event)) {
            reportLatestChoice(event);
        } else {
            reportTotal(event);
        }
    }

    /** Ollama puts a usage of zeros on every event of a completion. */
    private static boolean isPlaceholder(Facts event) {
        return event.has(Fact.CHOICE) && input(event) == 0 && output(event) == 0;
    }

    @Override
    void readDone() {
        terminated = true;
    }

    @Override
    void readDocument(Facts document, boolean closed) {
        long choices = document.orZero(Fact.CHOICE);
        if (choices < 2 || !coversOneChoice(document)) {
            tally.addText(document.textBytes());
            reportTotal(document);
            return;
        }
        boolean onePrompt = request.prompt().prompts() == 1;
        tally.reportInput(input(document), cached(document), onePrompt);
        if (document.choicesAtCap() == choices) {
            // All ran into the same cap, so all are as long as the one that was counted.
            tally.reportOutput(Math.min(output(document) * choices, Meter.MAX_REPORTED_TOKENS), onePrompt);
        } else {
            tally.reportOutput(output(document), false);
            tally.addText(document.textBytes() - document.firstChoiceBytes());
        }
    }

    private void reportTotal(Facts facts) {
        tally.reportInput(input(facts), cached(facts), true);
        tally.reportOutput(output(facts), true);
    }

    private void reportLatestChoice(Facts event) {
        if (byChoice == null) {
            byChoice = new ByChoice(new IndexedCounts(), new IndexedCounts(), new IndexedCounts());
        }
        // The choices of one prompt each repeat its count.
        long prompts = request.prompt().prompts();
        long prompt = Math.min(latestIndex / request.choicesPerPrompt(), prompts - 1);
        byChoice.input.set(prompt, input(event));
        byChoice.cached.set(prompt, cached(event));
        tally.reportInput(byChoice.input.sum(), byChoice.cached.sum(), byChoice.input.size() == prompts);
        if (output(event) != UNKNOWN) {
            byChoice.output.set(latestIndex, output(event));
            tally.reportOutput(byChoice.output.sum(), byChoice.output.size() >= choicesSeen);
        }
    }

    /** llama.cpp's {@code timings} are always one choice's, and so is usage that agrees with them. */
    private static boolean coversOneChoice(Facts facts) {
        return facts.number(Fact.TIMED_OUTPUT) != UNKNOWN && facts.number(Fact.TIMED_OUTPUT) == output(facts);
    }

    private static long input(Facts facts) {
        if (facts.has(Fact.INPUT)) {
            return facts.number(Fact.INPUT);
        }
        long fresh = facts.number(Fact.TIMED_INPUT);
        return fresh == UNKNOWN ? UNKNOWN : fresh + Math.max(0, facts.number(Fact.TIMED_CACHE));
    }

    private static long cached(Facts facts) {
        return facts.number(facts.has(Fact.CACHE_READ) ? Fact.CACHE_READ : Fact.TIMED_CACHE);
    }

    private static long output(Facts facts) {
        return facts.number(facts.has(Fact.OUTPUT) ? Fact.OUTPUT : Fact.TIMED_OUTPUT);
    }
}
