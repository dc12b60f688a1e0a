package io.olc.llm.dialect;

import io.olc.llm.Api;
import io.olc.llm.ErrorBodies;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;

/** OpenAI's Responses. A stream's last event holds the whole response, with its usage. */
final class ResponsesDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.TYPE, "type")
            .watch(
                    AnswerField.RESPONSE_ID,
                    "id",
                    "previous_response_id",
                    "response.id",
                    "response.previous_response_id")
            .watch(AnswerField.SEQUENCE, "sequence_number")
            .watch(AnswerField.TEXT, "delta", "output.content.text", "output.summary.text", "output.arguments")
            .watch(AnswerField.INPUT, "usage.input_tokens", "response.usage.input_tokens")
            .watch(AnswerField.OUTPUT, "usage.output_tokens", "response.usage.output_tokens")
            .watch(AnswerField.CACHE_READ, "usage.input_tokens_details.cached_tokens")
            .watch(AnswerField.CACHE_READ, "response.usage.input_tokens_details.cached_tokens")
            // SGLang gives an unstreamed response the usage of a chat.
            .watch(AnswerField.INPUT, "usage.prompt_tokens")
            .watch(AnswerField.OUTPUT, "usage.completion_tokens")
            .watch(AnswerField.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(AnswerField.ERROR, "error");

    private long nextSequenceNumber;

    ResponsesDialect(LlmRequest request) {
        super(request, PATHS);
    }

    @Override
    public void readEvent(FieldValues event) {
        nextSequenceNumber = Math.max(nextSequenceNumber, event.number(AnswerField.SEQUENCE)) + 1;
        tokenCount.addText(event.textBytes());
        if (event.has(AnswerField.ERROR) || event.typeIs("error")) {
            failed = true;
        } else if (event.typeIs("response.failed")) {
            failed = true;
            terminated = true;
            sawOutput |= event.number(AnswerField.OUTPUT) > 0;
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
    public void readDocument(FieldValues document, boolean closed) {
        tokenCount.addText(document.textBytes());
        report(document);
    }

    private void report(FieldValues values) {
        tokenCount.reportInput(values.number(AnswerField.INPUT), values.number(AnswerField.CACHE_READ), true);
        tokenCount.reportOutput(values.number(AnswerField.OUTPUT), true);
    }

    /** The API's own error event, which the SDKs only hand on, with the {@code error} member that makes them raise. */
    @Override
    public String error(Refusal refusal) {
        return "{\"type\":\"error\",\"code\":\"" + refusal.code().word() + "\",\"message\":"
                + ErrorBodies.quoted(refusal.message()) + ",\"param\":null,\"sequence_number\":" + nextSequenceNumber
                + "," + ErrorBodies.members(Api.RESPONSES, refusal) + "}";
    }
}
