package io.olc.session.history;

import io.olc.llm.Api;
import io.olc.llm.answer.AnswerRecorder;
import io.olc.llm.request.Conversation;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.settings.SessionConfig;
import io.olc.model.settings.WindowConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import reactor.core.publisher.Mono;

/** One question, put after what its session has kept and waiting for its answer. */
public final class Turn {
    private final HistoryStore.Lease lease;
    private final long maxBytes;
    private final WindowConfig window;
    private final Clock clock;
    /** Its last turn is the question alone. */
    private final Transcript asked;

    /** Its work grows with the conversation. Throws a refusal if the question cannot be kept. */
    Turn(HistoryStore.Lease lease, LlmRequest request, SessionConfig.History config, WindowConfig window, Clock clock) {
        this.lease = lease;
        this.maxBytes = config.maxBytes();
        this.window = window;
        this.clock = clock;
        Conversation.Question question = Conversation.read(request);
        if (question.messages().length > maxBytes) {
            throw HistoryRefusals.tooLarge(maxBytes).toException();
        }
        long now = clock.epochMillis();
        Transcript kept = lease.kept().unpack().at(now, window);
        Api api = request.api();
        if (!kept.turns().isEmpty() && kept.api() != api) {
            throw HistoryRefusals.OTHER_API.toException();
        }
        List<Transcript.Entry> turns = new ArrayList<>(kept.turns());
        turns.add(new Transcript.Entry(
                ThreadLocalRandom.current().nextInt(), now, question.continues(), question.messages()));
        byte[] system = question.system().length > 0 ? question.system() : kept.system();
        asked = fitted(new Transcript(api, now, kept.windowMillis(), system, turns));
        if (asked.bytes() + PackedTranscript.OVERHEAD_BYTES > lease.room()) {
            throw HistoryRefusals.TENANT_FULL.toException();
        }
    }

    private Transcript fitted(Transcript transcript) {
        Transcript fitted = transcript.evicted(maxBytes, true);
        if (fitted.bytes() > maxBytes) {
            throw HistoryRefusals.tooLarge(maxBytes).toException();
        }
        return fitted;
    }

    private List<Transcript.Entry> earlier() {
        return asked.turns().subList(0, asked.turns().size() - 1);
    }

    /** The request's body with the kept messages before its own. */
    public byte[] body(LlmRequest request) {
        return Conversation.body(
                request,
                asked.system(),
                earlier().stream().map(Transcript.Entry::messages).toList());
    }

    public AnswerRecorder recorder(boolean stream) {
        return AnswerRecorder.of(asked.api(), stream, maxBytes);
    }

    /**
     * Stores question and answer together, and ends the turn.
     *
     * @param answerBytes how much the recorder has seen
     * @param windowMillis the session's current window; 0 if the limits did not say
     */
    public Mono<Void> commit(AnswerRecorder recorder, long answerBytes, long windowMillis) {
        return Histories.work(asked.bytes() + answerBytes, () -> {
                    byte[] answer = recorder.message();
                    if (answer == null) {
                        throw HistoryRefusals.UNREADABLE.toException();
                    }
                    return PackedTranscript.of(answered(answer, windowMillis > 0 ? windowMillis : window.millis()));
                })
                .flatMap(lease::commit);
    }

    private Transcript answered(byte[] answer, long windowMillis) {
        long now = clock.epochMillis();
        List<Transcript.Entry> turns = new ArrayList<>(earlier());
        Transcript.Entry question = asked.turns().get(turns.size());
        byte[] messages = Conversation.joined(List.of(question.messages(), answer));
        turns.add(new Transcript.Entry(question.id(), now, question.continues(), messages));
        return fitted(new Transcript(asked.api(), now, windowMillis, asked.system(), turns));
    }
}
