package io.olc.proxy;

import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestHead;
import io.olc.decision.ResponseId;
import io.olc.decision.TenantSeparation;
import io.olc.limit.Places;
import io.olc.llm.request.Forwarding;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.Prober;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Retrieves, cancels and deletes a response at the endpoint that keeps it. That needs no GPU, so it joins no queue. */
public final class StoredResponses {
    public record Reply(int status, String json) {}

    private static final Pattern PATH =
            Pattern.compile("/v1/responses/(?!(?:input_tokens|compact)$)([\\w-]+)(|/cancel|/input_items)");

    private static final Pattern STREAM_PARAMETER = Pattern.compile("(?:^|&)stream=");

    /** Each answer but a stream is held whole. */
    private static final int MOST_AT_ONCE = 32;

    private static final Refusal BUSY = new Refusal(
            ErrorCode.OVERLOADED,
            "Too many stored responses are being read. Retry in 1 second.",
            "gateway:memory",
            null,
            1000);
    static final Refusal NO_ANSWER =
            Refusal.of(ErrorCode.UPSTREAM_ERROR, "The server that keeps the response gave no answer that can be read.");

    private final Places room = new Places(MOST_AT_ONCE, MOST_AT_ONCE / 2);
    private final TenantSeparation separation;
    private final Prober prober;

    public StoredResponses(TenantSeparation separation, Prober prober) {
        this.separation = separation;
        this.prober = prober;
    }

    public static boolean serves(RequestHead head) {
        Matcher path = PATH.matcher(head.path());
        return path.matches()
                && switch (head.method()) {
                    case "GET" -> !path.group(2).equals("/cancel");
                    case "POST" -> path.group(2).equals("/cancel");
                    case "DELETE" -> path.group(2).isEmpty();
                    default -> false;
                };
    }

    /**
     * For a request that it {@link #serves}. It fails with a refusal, signals on any thread, and is empty if the answer
     * was streamed to the client.
     */
    public Mono<Reply> answer(RoutedRequest routed) {
        RequestFacts facts = routed.call().facts();
        Matcher path = PATH.matcher(facts.head().path());
        ResponseId id = path.matches() ? separation.owned(facts, path.group(1)) : null;
        if (id != null) {
            String target = "/v1/responses/" + id.backendsId() + path.group(2);
            for (Pool pool : facts.snapshot().pools().all()) {
                Endpoint keeper = id.mark() == null
                        ? pool.endpoints().stream().findFirst().orElse(null)
                        : pool.marked(id.mark());
                if (keeper != null) {
                    return Mono.defer(() -> send(routed, pool, keeper, target));
                }
            }
        }
        return Mono.error(TenantSeparation.notFound(path.group(1)).toException());
    }

    private Mono<Reply> send(RoutedRequest routed, Pool pool, Endpoint keeper, String path) {
        RequestFacts facts = routed.call().facts();
        String query = routed.url().getRawQuery();
        FullHttpRequest request = Prober.request(
                HttpMethod.valueOf(facts.head().method()),
                pool,
                keeper,
                query == null ? path : path + "?" + query,
                facts.snapshot().tenants().open() ? facts.head().header(RequestHead.AUTHORIZATION) : null);
        if (query == null || !STREAM_PARAMETER.matcher(query).find()) {
            return ask(facts, keeper, request);
        }
        Forwarding ids = Forwarding.markingIds(id -> separation.idSuffix(facts, keeper, id));
        return routed.call()
                .onLoop(() -> ResumedStream.relay(
                        routed, keeper, request, pool.config().timeouts(), ids))
                .then(Mono.empty());
    }

    private Mono<Reply> ask(RequestFacts facts, Endpoint keeper, FullHttpRequest request) {
        if (!room.enter(facts.caller().tenant())) {
            return Mono.error(BUSY.toException());
        }
        // Not cancelled with its caller, since the answer takes its room all the same.
        return Mono.fromFuture(
                prober.send(keeper, request)
                        .map(answer -> new Reply(answer.status(), withCallersIds(answer, facts, keeper)))
                        .onErrorMap(error -> NO_ANSWER.toException())
                        .doFinally(signal -> room.leave(facts.caller().tenant()))
                        .toFuture(),
                true);
    }

    private String withCallersIds(Prober.Answer answer, RequestFacts facts, Endpoint keeper) {
        if (answer.status() != 200 || !(JsonMapper.shared().readTree(answer.body()) instanceof ObjectNode response)) {
            return answer.body();
        }
        for (String field : List.of("id", "previous_response_id")) {
            if (response.path(field).isString()) {
                String id = response.path(field).stringValue();
                response.put(field, id + separation.idSuffix(facts, keeper, id));
            }
        }
        return JsonMapper.shared().writeValueAsString(response);
    }
}
