package io.olc.app.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.model.Usage;
import io.olc.pool.schedule.WaitReason;
import io.olc.usage.CallMetrics;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class MonitoringTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Path ALERTS = Path.of("../config/prometheus/alerts.yaml");
    private static final Path CASES = Path.of("src/test/resources/alert-cases.yaml");
    private static final Path DASHBOARD = Path.of("../config/grafana/dashboard.json");
    /** Two of these names are Micrometer's, and the third's "counter" is a limit's counter and not its type. */
    private static final Pattern NAMING_ADVICE = Pattern.compile(
            "(process_cpu_time_ns_total|system_cpu_count|olc_counter_overflows_total) .* should not .*");

    private static final Pattern SELECTOR = Pattern.compile("olc_\\w+(\\{[^}]*})?");
    private static final Pattern GROUPING = Pattern.compile("by \\(([^)]*)\\)");

    private record Verdict(int exit, String output) {}

    private static Verdict promtool(String input, String... arguments) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Verdict(process.waitFor(), output);
    }

    private static List<String> valuesOf(String key, Path file) throws IOException {
        JsonNode tree = JsonMapper.shared().valueToTree(new Yaml().load(Files.readString(file)));
        List<String> values = tree.findValuesAsString(key);
        assertThat(values).isNotEmpty();
        return values;
    }

    @Test
    void alertsFireWhenTheyShouldAndNotOtherwise() throws Exception {
        assertThat(promtool("", "check", "rules", ALERTS.toString())).returns(0, Verdict::exit);
        assertThat(promtool("", "test", "rules", CASES.toString())).returns(0, Verdict::exit);
    }

    @Test
    void everyAlertHasACaseAndAdvice() throws IOException {
        List<String> alerts = valuesOf("alert", ALERTS);

        assertThat(CASES).content().contains(alerts);
        assertThat(Path.of("../docs/monitoring.md")).content().contains(alerts);
    }

    @Test
    void everyQueryReadsWhatABusyGatewayExports(@TempDir Path directory) throws Exception {
        TestGateway gateway = busyGateway();
        Prometheus prometheus = rig.closing(new Prometheus(directory, gateway.adminUrl()));
        List<String> panels = valuesOf("expr", DASHBOARD).stream()
                .map(query ->
                        query.replace("$job", "olc").replace("$instance", ".*").replace("$__rate_interval", "1m"))
                .toList();

        Rig.eventually(() -> {
            sendTraffic(gateway);
            for (String query : panels) {
                assertThat(prometheus.query(query))
                        .as(query)
                        .isNotEmpty()
                        .allSatisfy(series ->
                                assertThat(series.at("/value/1").asString()).doesNotContain("Inf", "NaN"));
            }
        });
        List<String> alerts = valuesOf("expr", ALERTS);
        for (String query : alerts) {
            prometheus.query(query);
        }
        for (String query : Stream.concat(alerts.stream(), panels.stream()).toList()) {
            assertNamesExist(prometheus, query);
        }
        assertThat(promtool(gateway.admin("/metrics").body(), "check", "metrics")
                        .output()
                        .lines())
                .allMatch(NAMING_ADVICE.asMatchPredicate());
    }

    /** A misspelt metric, label or value leaves a query valid, and silent for ever. */
    private static void assertNamesExist(Prometheus prometheus, String query) throws IOException {
        List<String> labels = GROUPING.matcher(query)
                .results()
                .flatMap(grouping -> Stream.of(grouping.group(1).split(", ")))
                .filter(label -> !label.equals("namespace")) // Kubernetes' discovery adds it
                .toList();
        for (String selector :
                SELECTOR.matcher(query).results().map(MatchResult::group).toList()) {
            assertThat(prometheus.query(selector))
                    .as(selector)
                    .isNotEmpty()
                    .allSatisfy(series ->
                            assertThat(series.get("metric").propertyNames()).containsAll(labels));
        }
    }

    /** Its backend has a long queue, so that the pool is throttled and a rule sheds calls. */
    private static TestGateway busyGateway() {
        AtomicLong queriedTokens = new AtomicLong();
        ScriptedBackend backend = rig.backend()
                .page("/health", probe -> probe.answer(200, ""))
                .page(
                        "/metrics",
                        probe -> probe.answer(
                                200, """
                        vllm:num_requests_waiting 50
                        vllm:num_requests_running 8
                        vllm:kv_cache_usage_perc 0.99
                        vllm:cache_config_info{block_size="16",num_gpu_blocks="1000"} 1
                        vllm:prefix_cache_queries_total %d
                        vllm:prefix_cache_hits_total %d
                        """.formatted(queriedTokens.addAndGet(100), queriedTokens.get() / 2)));
        TestGateway gateway = rig.ownGateway("""
                pools: {main: {endpoints: ["%s"], models: [m], max-wait: {standard: 0s}}}
                prices: {currency: USD, models: {m: {input: 1, output: 1}}}
                tenants: {chat: {keys: [sk-chat]}, trial: {keys: [sk-trial]}}
                rules:
                  - {name: shed, match: {tenant: trial}, admission: {deny-when: {pool: main, signal: waiting, above: 10}}}
                  - {name: budget, per: tenant, limits: {spend: 1000, reset: month}}
                  - {name: watch, mode: shadow, limits: {requests: 1, reset: day}}
                  - {name: follow, limits: {concurrency: 50, adaptive: {pool: main, signal: running, target: 16}}}
                """.formatted(backend.url()), beans -> {});
        backend.always(call -> {
            // A backend that took no time would have an infinite window.
            gateway.clock().advance(Duration.ofMillis(10));
            call.beginStream().chunk(BackendCall.token("Hi")).endStream(10, 5);
        });
        return gateway;
    }

    private static void sendTraffic(TestGateway gateway) {
        gateway.clock().advance(Duration.ofMillis(250));
        gateway.send(Request.stream().key("sk-chat"));
        gateway.send(Request.stream().key("sk-trial"));
        new CallMetrics(gateway.bean(MeterRegistry.class), tenant -> tenant).add(afterATurn());
    }

    /** Made up, since this pool lets no call wait. {@code TurnsShownTest} has a real one. */
    private static UsageRecord afterATurn() {
        long wait = Duration.ofMinutes(1).toNanos();
        return new UsageRecord(
                0,
                "id",
                null,
                "chat",
                null,
                "m",
                true,
                "m",
                "/",
                "main",
                "gpu",
                200,
                Outcome.COMPLETED,
                Usage.NONE,
                UsageRecord.UNPRICED,
                wait,
                WaitReason.TURN,
                wait,
                wait,
                null,
                null,
                Map.of(),
                false,
                null);
    }
}
