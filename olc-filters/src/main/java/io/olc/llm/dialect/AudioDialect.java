package io.olc.llm.dialect;

import io.olc.llm.request.LlmRequest;

/** Transcriptions and translations. The seconds are in {@code usage}, or in a verbose answer's {@code duration}. */
final class AudioDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.SECONDS, "usage.seconds", "duration")
            .watch(AnswerField.FINISH, "choices.finish_reason")
            .watch(AnswerField.TYPE, "type")
            .watch(AnswerField.ERROR, "error");

    AudioDialect(LlmRequest request) {
        super(request, PATHS);
    }

    @Override
    public void readEvent(FieldValues event) {
        failed |= event.has(AnswerField.ERROR);
        sawOutput |= !failed;
        terminated |= event.typeIs("transcript.text.done");
        finishedChoices += event.orZero(AnswerField.FINISH);
        readDocument(event, true);
    }

    @Override
    public void readDone() {
        terminated = true;
    }

    @Override
    public void readDocument(FieldValues document, boolean closed) {
        tokenCount.reportSeconds(document.number(AnswerField.SECONDS));
    }
}
