package io.olc.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.olc.decision.Credentials;
import io.olc.decision.Explainer;
import io.olc.decision.Explanation;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestHead;
import io.olc.decision.Sample;
import io.olc.decision.Snapshot;
import io.olc.decision.Verdict;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.proxy.client.RequestBodies;
import io.olc.tenant.Caller;
import io.olc.tenant.NamedCallers;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Gathers the facts of an imagined request, as the filters would of a real one, and has it explained. */
public final class SampleReader {
    private final Explainer explainer;
    private final ServerCodecConfigurer codecs;
    private final Clock clock;

    public SampleReader(Explainer explainer, ServerCodecConfigurer codecs, Clock clock) {
        this.explainer = explainer;
        this.codecs = codecs;
        this.clock = clock;
    }

    /**
     * @param notes what the answer does not take into account, as far as the caller knows
     * @throws IllegalArgumentException if the sample is at fault, with a message for the operator
     */
    public Mono<Explanation> explain(Snapshot snapshot, Sample sample, List<String> notes) {
        sample.check(snapshot);
        ServerWebExchange sent = SampleExchange.of(sample, codecs);
        var head = ExchangeHead.ofSample(
                sent.getRequest(), snapshot.config().trustedProxies(), requireNonNullElse(sample.tags(), Map.of()));
        RequestFacts arrived = RequestFacts.of(snapshot, clock.epochMillis(), head);
        boolean hasKey = head.header(RequestHead.AUTHORIZATION) != null || head.header(RequestHead.API_KEY) != null;
        if (hasKey && (sample.tenant() != null || sample.keyId() != null)) {
            throw new IllegalArgumentException("Give either a key, or a tenant and a key's id.");
        }
        var known = new AtomicReference<>(
                hasKey
                        ? arrived
                        : arrived.withCaller(NamedCallers.find(
                                snapshot.config(), snapshot.tenants(), sample.tenant(), sample.keyId())));
        return route(requireNonNull(known.get()), head, sent)
                .doOnNext(known::set)
                .flatMap(SampleReader::identify)
                .doOnNext(known::set)
                .flatMap(facts -> explainer.explain(read(facts, sent, sample), sample, notes))
                .onErrorResume(
                        RefusedException.class,
                        refused -> Mono.just(Explainer.explanation(
                                Verdict.undecided(requireNonNull(known.get()), refused.refusal()), List.of(), notes)));
    }

    /** A request of which only this much is known. */
    public static LlmRequest standIn(Api api, boolean stream) {
        var sample =
                new Sample(null, null, null, "model", api.path(), null, null, null, null, null, stream, null, null);
        return api.read(body(api, sample), List.of());
    }

    private static byte[] body(Api api, Sample sample) {
        return (api.takesAudio() && sample.body() == null ? SampleExchange.form(sample) : SampleExchange.body(sample))
                .getBytes(UTF_8);
    }

    private static Mono<RequestFacts> route(RequestFacts facts, ExchangeHead head, ServerWebExchange sent) {
        if (head.refusal() != null) {
            return Mono.error(head.refusal().toException());
        }
        ServerWebExchange exchange = head.putOn(sent);
        return Flux.fromIterable(facts.snapshot().routes())
                .sort(Comparator.comparingInt(Route::getOrder))
                .filterWhen(route -> route.getPredicate().apply(exchange), 1)
                .next()
                .switchIfEmpty(Mono.error(() -> facts.noRoute().toException()))
                .map(facts::withRoute);
    }

    private static Mono<RequestFacts> identify(RequestFacts facts) {
        Refusal foreignPage = Cors.refusal(facts, () -> false);
        if (foreignPage != null) {
            return Mono.error(foreignPage.toException());
        }
        Caller caller = facts.callerIfKnown() != null ? facts.caller() : Credentials.known(facts);
        return (caller != null ? Mono.just(caller) : Credentials.verify(facts)).map(facts::withCaller);
    }

    private static RequestFacts read(RequestFacts facts, ServerWebExchange sent, Sample sample) {
        Api api = ExchangeHead.inferenceApi(
                sent.getRequest().getMethod(), facts.head().path(), facts.route());
        byte[] body = api == null ? new byte[0] : body(api, sample);
        if (Math.max(body.length, sent.getRequest().getHeaders().getContentLength()) > facts.maxBodyBytes()) {
            throw RequestBodies.tooLarge(facts.maxBodyBytes()).toException();
        }
        return api == null
                ? facts
                : facts.withRequest(api.read(body, facts.snapshot().bodyPointers()));
    }
}
