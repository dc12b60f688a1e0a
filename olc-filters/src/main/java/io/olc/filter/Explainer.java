package io.olc.filter;

import static java.util.Objects.requireNonNullElse;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.local.LocalChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.olc.limit.Counter;
import io.olc.limit.Decision;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Standing;
import io.olc.limit.Tokens;
import io.olc.llm.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.model.SessionConfig;
import io.olc.model.Tags;
import io.olc.pool.Pool;
import io.olc.session.HotSessions;
import io.olc.tenant.NamedCallers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Puts a sample through the stages that decide real calls, reading the counters where a real call takes from them. */
public final class Explainer implements AutoCloseable {
    // A call lives on its channel's loop. This channel is connected to nothing, and its caller never leaves.
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("olc-explain", true), NioIoHandler.newFactory());
    private final Channel channel = new LocalChannel() {
        @Override
        public boolean isActive() {
            return true;
        }

        @Override
        public EventLoop eventLoop() {
            return loop.next();
        }
    };
    private final AdmissionFilter admission = new AdmissionFilter();
    private final MatchFilter match;
    private final Demands demands;
    private final SessionFilter session;
    private final Settlement unrecorded;
    private final LimitStore store;
    private final ServerCodecConfigurer codecs;
    private final Clock clock;

    public Explainer(MatchFilter match, Demands demands, LimitStore store, ServerCodecConfigurer codecs, Clock clock) {
        this.match = match;
        this.demands = demands;
        this.store = store;
        this.codecs = codecs;
        this.clock = clock;
        session = new SessionFilter(new HotSessions(clock));
        unrecorded = new Settlement(demands, record -> {}, clock);
    }

    /**
     * @param notes what the answer does not take into account, as far as the caller knows
     * @throws IllegalArgumentException if the sample is at fault, with a message for the operator
     */
    public Mono<Explanation> explain(Snapshot snapshot, Sample sample, List<String> notes) {
        check(snapshot, sample);
        Call call = new Call("sample", snapshot, SampleExchange.of(sample, codecs), channel, clock, unrecorded);
        call.tags.assume(requireNonNullElse(sample.tags(), Map.of()));
        HttpHeaders headers = call.exchange.getRequest().getHeaders();
        boolean hasKey =
                headers.containsHeader(HttpHeaders.AUTHORIZATION) || headers.containsHeader(BackendHeaders.API_KEY);
        if (!hasKey) {
            call.caller = NamedCallers.find(snapshot.config(), sample.tenant(), sample.keyId());
        } else if (sample.tenant() != null || sample.keyId() != null) {
            throw new IllegalArgumentException("Give either a key, or a tenant and a key's id.");
        }
        List<Reading> readings = new ArrayList<>();
        GatewayFilterChain afterMatch = matched -> {
            assumeTokens(call, sample);
            return admission.filter(matched, admitted -> session.filter(admitted, named -> peek(call, readings)));
        };
        return call.onLoop(() -> decide(call, afterMatch))
                .doOnError(RefusedException.class, refused -> call.refusal = refused.refusal())
                .onErrorComplete(RefusedException.class)
                .then(Mono.fromSupplier(() -> explanation(call, readings, notes)))
                .doFinally(signal -> call.loop().execute(call::releaseMemory));
    }

    private static void check(Snapshot snapshot, Sample sample) {
        for (String tag :
                requireNonNullElse(sample.tags(), Map.<String, String>of()).keySet()) {
            if (!snapshot.config().tags().containsKey(tag)) {
                throw new IllegalArgumentException("The file declares no tag '" + tag + "'. It declares "
                        + snapshot.config().tags().keySet() + ".");
            }
        }
        if (Stream.of(sample.headers(), sample.tags())
                .anyMatch(map -> map != null && map.values().stream().anyMatch(Objects::isNull))) {
            throw new IllegalArgumentException("A header or a tag needs a value.");
        }
        if (Stream.of(sample.inputTokens(), sample.maxTokens())
                .anyMatch(count -> count != null && (count < 0 || count > LlmRequest.MAX_OUTPUT_TOKENS))) {
            throw new IllegalArgumentException("A count of tokens must be from 0 to 10^12.");
        }
    }

    private Mono<Void> decide(Call call, GatewayFilterChain afterMatch) {
        call.exchange.getAttributes().put(Call.ATTRIBUTE, call);
        ServerWebExchange exchange = CallOwner.withCanonicalPath(call.exchange, call);
        return Flux.fromIterable(call.snapshot.routes())
                .sort(Comparator.comparingInt(Route::getOrder))
                .filterWhen(route -> route.getPredicate().apply(exchange), 1)
                .next()
                .switchIfEmpty(Mono.error(() -> OwnAnswers.noRoute(call).toException()))
                .flatMap(route -> {
                    call.route = route;
                    exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR, route);
                    return call.caller == null
                            ? match.filter(exchange, afterMatch)
                            : match.match(call, MatchFilter.isRead(exchange) ? null : call.api, exchange, afterMatch);
                });
    }

    private void assumeTokens(Call call, Sample sample) {
        if (call.inference != null) {
            LlmRequest request = call.inference.request();
            call.demand = demands.of(
                    call,
                    request,
                    call.inference.target(),
                    requireNonNullElse(sample.inputTokens(), call.demand.inputTokens()),
                    requireNonNullElse(sample.maxTokens(), request.outputCap()));
        }
    }

    private Mono<Void> peek(Call call, List<Reading> readings) {
        if (Routes.isDefault(call.route()) && call.inference == null) {
            return Mono.empty(); // The gateway's own answers cost nothing.
        }
        List<Counter> counters = FlowFilter.counters(call);
        call.demand = call.demand.fittedTo(counters);
        Tokens reservation = call.demand.reservation();
        return Mono.fromFuture(store.peek(counters, reservation), true)
                .doOnNext(found -> {
                    readings.addAll(found);
                    call.refusal = Decision.worstRefusal(found, reservation, false);
                    if (call.refusal == null && call.shadowRefusal == null) {
                        call.shadowRefusal = Decision.worstRefusal(found, reservation, true);
                    }
                })
                .then();
    }

    private static Explanation explanation(Call call, List<Reading> readings, List<String> givenNotes) {
        Pool pool = call.inference == null ? null : call.inference.target().pool();
        List<String> notes = new ArrayList<>(givenNotes);
        SessionConfig sessions = call.snapshot.config().sessions();
        if (call.session != null && sessions != null && sessions.history() != null) {
            notes.add("The session's kept history would add to the input.");
        }
        if (call.refusal == null && pool != null) {
            notes.add(
                    pool.isDown()
                            ? "Pool '" + pool.name() + "' has no healthy endpoint."
                            : "The pool's queue may still shed the call, with 429 overloaded.");
        }
        return new Explanation(
                tags(call),
                call.rules.stream()
                        .map(rule -> new Explanation.MatchedRule(rule.name(), rule.shadow()))
                        .toList(),
                readings.stream()
                        .map(reading -> new Explanation.CheckedLimit(
                                Standing.of(reading), reading.limit().shadow(), reading.fits()))
                        .toList(),
                call.demand.inputTokens(),
                call.demand.outputStep(),
                pool == null ? null : pool.name(),
                pool == null ? null : Jobs.priority(call).name().toLowerCase(Locale.ROOT),
                refused(call.refusal),
                refused(call.shadowRefusal),
                notes);
    }

    private static Map<String, String> tags(Call call) {
        Map<String, String> values = new LinkedHashMap<>();
        Stream.concat(Tags.BUILT_IN.stream(), call.snapshot.config().tags().keySet().stream())
                .forEach(name -> values.computeIfAbsent(name, call.tags::get));
        return values;
    }

    private static Explanation.@Nullable Refused refused(@Nullable Refusal refusal) {
        if (refusal == null) {
            return null;
        }
        long wait = refusal.retryAfterMillis();
        return new Explanation.Refused(
                refusal.code().status(),
                refusal.code().word(),
                refusal.rule(),
                refusal.message(),
                wait == 0 || wait == Refusal.NEVER ? null : wait);
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }
}
