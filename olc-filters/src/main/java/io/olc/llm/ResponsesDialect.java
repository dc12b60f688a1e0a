package io.olc.llm;

import io.olc.model.Refusal;

/** OpenAI's Responses. A stream's last event holds the whole response, with its usage. */
final class ResponsesDialect extends Dialect {
    private static final Place PLACES = Place.root()
            .watch(Fact.TYPE, "type")
            .watch(Fact.RESPONSE_ID, "id", "previous_response_id", "response.id", "response.previous_response_id")
            .watch(Fact.SEQUENCE, "sequence_number")
            .watch(Fact.TEXT, "delta", "output.content.text", "output.summary.text", "output.arguments")
            .watch(Fact.INPUT, "usage.input_tokens", "response.usage.input_tokens")
            .watch(Fact.OUTPUT, "usage.output_tokens", "response.usage.output_tokens")
            .watch(Fact.CACHE_READ, "usage.input_tokens_details.cached_tokens")
            .watch(Fact.CACHE_READ, "response.usage.input_tokens_details.cached_tokens")
            // SGLang gives an unstreamed response the usage of a chat.
            .watch(Fact.INPUT, "usage.prompt_tokens")
            .watch(Fact.OUTPUT, "usage.completion_tokens")
            .watch(Fact.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(Fact.ERROR, "error");

    private long nextSequenceNumber;

    ResponsesDialect(LlmRequest request) {
        super(request, PLACES);
    }

    @Override
    void readEvent(Facts event) {
        nextSequenceNumber = Math.max(nextSequenceNumber, event.number(Fact.SEQUENCE)) + 1;
        tally.addText(event.textBytes());
        if (event.has(Fact.ERROR) || event.typeIs("error")) {
            failed = true;
        } else if (event.typeIs("response.failed")) {
            failed = true;
            terminated = true;
            sawOutput |= event.number(Fact.OUTPUT) > 0;
            report(event);
        } else if (event.typeIs("response.completed") || event.typeIs("response.incomplete")) {
            terminated = true;
            sawOutput = true;
            report(event);
        } else if (!sawOutput) {
            sawOutput = event.typeStartsWith("response.")
                    && !event.typeIs("response.created")
                    && !event.typeIs("response.queued")
                    && !event.typeIs("response.in_progress");
        }
    }

    @Override
    void readDocument(Facts document, boolean closed) {
        tally.addText(document.textBytes());
        report(document);
    }

    private void report(Facts facts) {
        tally.reportInput(facts.number(Fact.INPUT), facts.number(Fact.CACHE_READ), true);
        tally.reportOutput(facts.number(Fact.OUTPUT), true);
    }

    /** The API's own error event, which the SDKs only hand on, with the {@code error} member that makes them raise. */
    @Override
    String error(Refusal refusal) {
return "{\"type\":\"error\",\"code\":\"" + refusal.code().word() + "\",\"message\":"
                + ErrorBodies.quoted(refusal.message()) + ",\"param\":null,\"sequence_number\":" + nextSequenceNumber
                + "," + ErrorBodies.members(Api.RESPONSES, refusal) + "}";
        
    }
}
