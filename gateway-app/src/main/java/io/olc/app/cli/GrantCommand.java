package io.olc.app.cli;

import io.olc.app.admin.Grant;
import io.olc.config.yaml.CountText;
import io.olc.limit.CounterStatus;
import io.olc.model.Durations;
import java.math.BigDecimal;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "grant",
        sortOptions = false,
        description = "Tops up one quota counter until its period ends. The gateway logs it.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class GrantCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Option(names = "--rule", required = true, paramLabel = "NAME", description = "The rule that has the quota.")
    private String rule;

    @Option(names = "--per", paramLabel = "TAG=VALUE", description = "Once for each tag that the rule counts by.")
    private @Nullable Map<String, String> per;

    @Option(
            names = "--amount",
            required = true,
            paramLabel = "AMOUNT",
            description = "How much to add, such as 5M tokens or 12.50 in money.")
    private String amount;

    @Option(
            names = "--unit",
            paramLabel = "UNIT",
            description = "If the rule has several quotas: requests, tokens, input-tokens, output-tokens or spend.")
    private @Nullable String unit;

    @Option(names = "--period", paramLabel = "PERIOD", description = "Likewise: hour, day, week, month or never.")
    private @Nullable String period;

    @Option(names = "--reason", paramLabel = "TEXT", description = "For the log.")
    private @Nullable String reason;

    @Mixin
    private AdminClient admin;

    @Override
    public Integer call() throws InterruptedException {
        BigDecimal count = CountText.number("--amount", amount);
        Grant.Result result =
                admin.post("/api/grant", new Grant(rule, per, unit, period, count, reason), Grant.Result.class);
        CounterStatus counter = result.counter();
        Long reset = counter.resetMs();
        spec.commandLine()
                .getOut()
                .printf(
                        "Granted %s on top of %s, %s. %s of %s are left%s.%n",
                        count.toPlainString(),
                        counter.limit(),
                        result.shared() ? "on all replicas" : "on this gateway",
                        counter.remaining().toPlainString(),
                        counter.capacity().toPlainString(),
                        reset == null ? "" : " for the next " + Durations.spoken(reset));
        return 0;
    }
}
