package io.olc.filter.own;

import io.olc.call.Call;
import io.olc.decision.Credentials;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestHead;
import io.olc.decision.Routes;
import io.olc.filter.OwnAnswers;
import io.olc.filter.StageFilter;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.PricesConfig;
import io.olc.model.settings.TagSource;
import io.olc.usage.team.TeamReport;
import io.olc.usage.team.TeamReports;
import io.olc.usage.team.UsagePeriod;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Answers {@code GET /olc/usage} with what the caller's tenant has used. It must be admitted, but costs nothing. */
public final class OwnUsageFilter extends StageFilter {
    private final TeamReports reports;

    public OwnUsageFilter(TeamReports reports) {
        super(OWN_ANSWERS);
        this.reports = reports;
    }

    public static boolean serves(RequestHead head) {
        return head.path().equals("/olc/usage") && head.method().equals("GET");
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!serves(call.head()) || !Routes.isDefault(call.facts().route())) {
            return chain.filter(exchange);
        }
        UsagePeriod period = UsagePeriod.named(call.head().query("period"));
        return reports.of(
                        call.facts().caller().tenant(),
                        period,
                        call.snapshot().config().timeZone())
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(report -> {
                    call.response().getHeaders().setCacheControl("no-store");
                    return OwnAnswers.json(call, 200, body(report, call.facts()));
                });
    }

    private static byte[] body(TeamReport report, RequestFacts facts) {
        PricesConfig prices = facts.snapshot().config().prices();
        String currency = prices == null ? null : prices.currency();
        String user = Credentials.user(facts);
        return user == null ? report.forTeam(currency) : report.forUser(currency, user, claimedTags(facts));
    }

    /** Only a claim proves a value: anyone can send another's name in a header. */
    private static List<List<String>> claimedTags(RequestFacts facts) {
        GatewayConfig config = facts.snapshot().config();
        return config.recordTags().stream()
                .flatMap(tag -> config.tags().getOrDefault(tag, List.of()).stream()
                        .filter(source -> source.kind() == TagSource.Kind.CLAIM)
                        .flatMap(source ->
                                Stream.ofNullable(facts.caller().claims().get(source.name())))
                        .map(value -> List.of(tag, value)))
                .distinct()
                .toList();
    }
}
