package io.olc.session.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.Api;
import io.olc.llm.request.Conversation;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.SessionConfig;
import io.olc.session.SessionKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** What can be done with a session's conversation. Each method needs a configuration that has {@code history}. */
public final class Histories {
    /** Deflating this much takes about half a millisecond. */
    private static final int MAX_BYTES_ON_LOOP = 16 * 1024;

    private final HistoryStore strict;
    private final HistoryStore lenient;
    private final Clock clock;

    /** @param lenient the store for {@code on-failure: local} */
    public Histories(HistoryStore strict, HistoryStore lenient, Clock clock) {
        this.strict = new AdoptingHistoryStore(strict, clock);
        this.lenient = new AdoptingHistoryStore(lenient, clock);
        this.clock = clock;
    }

    /** Does work on this many bytes at once, or if they are many, away from the event loop. */
    public static <T> Mono<T> work(long bytes, Callable<T> work) {
        Mono<T> result = Mono.fromCallable(work);
        return bytes <= MAX_BYTES_ON_LOOP ? result : result.subscribeOn(Schedulers.parallel());
    }

    private static SessionConfig.History history(SessionConfig config) {
        return Objects.requireNonNull(config.history());
    }

    private HistoryStore store(SessionConfig config) {
        return history(config).localOnFailure() ? lenient : strict;
    }

    /** Takes the session's turn. It must not be cancelled. */
    public Mono<HistoryStore.Lease> begin(SessionKey session, GatewayConfig gateway) {
        SessionConfig config = Objects.requireNonNull(gateway.sessions());
        boolean soleTenant = !gateway.hasSeveralTenants();
        return store(config)
                .begin(
                        session,
                        new HistoryStore.Terms(
                                history(config).maxTenantBytes(),
                                config.window().ttlMillis(),
                                soleTenant));
    }

    /** This is {@link #work}. Throws a refusal if the question cannot be kept. */
    public Turn ask(HistoryStore.Lease lease, LlmRequest request, SessionConfig config) {
        return new Turn(lease, request, history(config), config.window(), clock);
    }

    /** What the next turn would be put after, as JSON; empty if the session has no history. */
    public Mono<byte[]> read(SessionKey session, SessionConfig config) {
        return store(config)
                .read(session)
                .flatMap(packed -> work(packed.size(), () -> packed.unpack().at(clock.epochMillis(), config.window()))
                        .filter(kept -> !kept.turns().isEmpty())
                        .map(kept -> json(session, kept.evicted(history(config).maxBytes(), false))));
    }

    private static byte[] json(SessionKey session, Transcript kept) {
        ObjectNode json =
                JsonMapper.shared().createObjectNode().put("id", session.id()).put("object", "session");
        json.put("window_ms", kept.windowMillis())
                .put("turns", kept.turns().size())
                .put("bytes", kept.bytes());
        List<byte[]> messages = new ArrayList<>();
        if (kept.api() == Api.CHAT) {
            messages.add(kept.system());
        } else if (kept.system().length > 0) {
            json.putRawValue("system", new RawValue(new String(kept.system(), UTF_8)));
        }
        kept.turns().forEach(turn -> messages.add(turn.messages()));
        json.putRawValue("messages", new RawValue("[" + new String(Conversation.joined(messages), UTF_8) + "]"));
        return JsonMapper.shared().writeValueAsBytes(json);
    }

    /**
     * Whether there was anything to delete. It takes the session's turn, so it must not be cancelled. An empty
     * conversation is left in its place, so that no replica puts its own copy back.
     */
    public Mono<Boolean> delete(SessionKey session, GatewayConfig config) {
        // A replica's copy cannot say that nothing is kept, so the shared store must answer first.
        return strict.read(session)
                .then(begin(session, config))
                .flatMap(lease -> Mono.defer(() -> lease.kept().size() == 0
                                ? Mono.just(false)
                                : lease.commit(PackedTranscript.of(Transcript.empty(clock.epochMillis())))
                                        .thenReturn(true))
                        .doOnTerminate(lease::release));
    }
}
