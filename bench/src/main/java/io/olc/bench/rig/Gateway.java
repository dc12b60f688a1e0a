package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/** {@code olc serve} as a platform team would run it: a key, three limits that never refuse, and the usage log. */
public record Gateway(URI url, URI admin, Path config, Path usageLog, Child process) {
    private static final String KEY = "olc-bench-0123456789abcdef0123456789abcdef";
    public static final String AUTHORIZATION = authorization(0);
    private static final long QUOTA = 100_000_000_000L;
    public static final String RULES = """
            rules:
              - name: teams
                per: [tenant]
                limits:
                  - {requests: 1M, every: 1s}
                  - {concurrency: 10k}
                  - {tokens: %d, reset: month}
            """.formatted(QUOTA);

    /** Of the tenant with this number, from 0. */
    public static String authorization(int tenant) {
        return "Bearer " + key(tenant);
    }

    public static String key(int tenant) {
        return KEY + tenant;
    }

    /** Starts it with a pool for each backend. */
    public static Gateway start(BenchRig rig, List<Backend> backends) throws IOException, InterruptedException {
        return start(rig, backends, 1, RULES);
    }

    /** Starts it with a pool for each backend, so many tenants, and more settings in YAML. */
    public static Gateway start(BenchRig rig, List<Backend> backends, int tenants, String settings)
            throws IOException, InterruptedException {
        String pools = backends.stream()
                .map(backend -> "%1$s: {endpoints: ['%2$s'], models: [%1$s]}".formatted(backend.model(), backend.url()))
                .collect(Collectors.joining(", "));
        return serve(rig, "pools: {" + pools + "}\n" + tenants(tenants) + settings);
    }

    /** The section of a file for so many. */
    public static String tenants(int count) {
        return IntStream.range(0, count)
                .mapToObj(tenant -> "  team-%d: {keys: [%s]}\n".formatted(tenant, key(tenant)))
                .collect(Collectors.joining("", "tenants:\n", ""));
    }

    /** Starts it with these settings, in YAML, beside its addresses and files. */
    public static Gateway serve(BenchRig rig, String settings) throws IOException, InterruptedException {
        URI url = rig.freeAddress();
        URI admin = rig.freeAddress();
        String name = "olc-" + url.getPort();
        Path usageLog = rig.file(name + ".jsonl");
        Path config = rig.write(name + ".yaml", """
                listen: %s
                admin: {listen: '%s'}
                state-dir: '%s'
                usage-log: '%s'
                %s""".formatted(
                        url.getAuthority(), admin.getAuthority(), rig.file(name), usageLog, settings));
        Child process = rig.startOlc("gateway", List.of("serve", "--config", config.toString()));
        return new Gateway(url, admin, config, usageLog, process.awaitReady(admin.resolve("/health/readiness")));
    }

    /** By {@code olc_redis_degraded}. */
    public boolean degraded() throws IOException, InterruptedException {
        return ScrapedMetrics.scrape(admin).gauge("olc_redis_degraded") != 0;
    }

    /** A series that has no labels. */
    public double metric(String name) throws IOException, InterruptedException {
        return ScrapedMetrics.scrape(admin).gauge(name);
    }

    /** How often its log has said that Redis is unavailable. */
    public long outages() throws IOException {
        return process.output()
                .lines()
                .filter(line -> line.matches(".*Redis at .* is unavailable.*"))
                .count();
    }

    /** Replaces some text in its file, and waits until that is in force. */
    public void reconfigure(String old, String replacement) throws IOException, InterruptedException {
        List<String> before = configInfo();
        Files.writeString(config, Files.readString(config).replace(old, replacement));
        if (!Poll.until(Duration.ofSeconds(20), () -> !configInfo().equals(before))) {
            throw process.failure("did not reload its file");
        }
    }

    private List<String> configInfo() throws IOException, InterruptedException {
        return ScrapedMetrics.scrape(admin)
                .page()
                .lines()
                .filter(line -> line.startsWith("olc_config_info"))
                .toList();
    }

    /** The body of a GET by the first tenant. */
    public String get(String path) throws IOException, InterruptedException {
        return Http.send(HttpRequest.newBuilder(url.resolve(path)).header("Authorization", AUTHORIZATION))
                .body();
    }

    public void awaitRedis() throws IOException, InterruptedException {
        if (!Poll.until(Duration.ofSeconds(20), () -> !degraded())) {
            throw process.failure("does not reach Redis");
        }
    }

    /** By {@code olc_tokens_total}. */
    public TokenTotals charged() throws IOException, InterruptedException {
        ScrapedMetrics metrics = ScrapedMetrics.scrape(admin);
        return new TokenTotals(
                metrics.sum("olc_tokens_total", "kind=\"input\""), metrics.sum("olc_tokens_total", "kind=\"output\""));
    }

    /** The sum of the usage log's whole lines; the last may still be being written. */
    public TokenTotals logged() throws IOException {
        String log = Files.readString(usageLog);
        return log.substring(0, log.lastIndexOf('\n') + 1)
                .lines()
                .map(JsonMapper.shared()::readTree)
                .map(line -> new TokenTotals(
                        line.path("input_tokens").asLong(0),
                        line.path("output_tokens").asLong(0)))
                .reduce(TokenTotals.NONE, TokenTotals::plus);
    }

    /** What the quota had lost before this call, which reserves exactly one token and so reads it from the headers. */
    public long quotaSpent(String model, int tenant) throws IOException, InterruptedException {
        var probe = HttpRequest.newBuilder(url.resolve("/v1/embeddings"))
                .header("Authorization", authorization(tenant))
                .POST(HttpRequest.BodyPublishers.ofString("{\"model\": \"" + model + "\", \"input\": [1]}"));
        return QUOTA
                - 1
                - Http.send(probe)
                        .headers()
                        .firstValueAsLong("x-ratelimit-remaining-tokens")
                        .orElseThrow(() -> new BenchFailure("The gateway sent no x-ratelimit-remaining-tokens."));
    }
}
