package io.olc.bench.peers;

import io.olc.app.demo.AgentComparison;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.bench.overhead.PlainProxy;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** Installs and starts the peers that come from PyPI, each at the versions that {@code bench/peers} pins. */
final class PypiPeers {
    private static final String UNBOUNDED = "100000";

    private static final String SMG_CLASSES = """
            classes:
              system: {reserved_floor: 0, queue_size: 64, queue_timeout_secs: 30, starvation_threshold_secs: 5, can_preempt: true}
              interactive: {reserved_floor: %d, reserved_per_slot: 0, queue_size: 256, queue_timeout_secs: 30, starvation_threshold_secs: 5, can_preempt: true}
              default: {reserved_floor: 0, reserved_per_slot: 0, queue_size: 512, queue_timeout_secs: 60, starvation_threshold_secs: 30, can_preempt: false}
              bulk: {reserved_floor: 0, queue_size: 1024, queue_timeout_secs: 300, starvation_threshold_secs: 120, can_preempt: false}
            """;

    /** What smg takes a worker to hold, when the worker does not say. */
    private static final int SMG_SLOTS = 64;

    private PypiPeers() {}

    /** Such as {@code smg==1.13.0}. */
    static String pin(Contender peer) throws IOException {
        String name = peer.title.toLowerCase(Locale.ROOT);
        return Files.readAllLines(pins(name)).stream()
                .filter(line -> line.startsWith(name + "=="))
                .findFirst()
                .orElseThrow();
    }

    static Proxy vllmRouter(BenchRig rig, Deployment deployment) throws IOException, InterruptedException {
        List<String> arguments = routerArguments(rig, deployment, "warning");
        arguments.addAll(
                switch (deployment.purpose()) {
                    // It has no classes of call, and its cap did not hold back a flood of streams.
                    case SPEED, FLOOD -> List.of("--max-concurrent-requests", UNBOUNDED);
                    case AGENTS ->
                        List.of("--enable-program-scheduling", "--program-scheduling-config-json", programScheduling());
                });
        return start(rig, "vllm-router", deployment, List.of(), arguments, "/health");
    }

    static Proxy smg(BenchRig rig, Deployment deployment) throws IOException, InterruptedException {
        List<String> arguments = words("launch --backend vllm --disable-tokenizer-autoload --history-backend none");
        arguments.addAll(routerArguments(rig, deployment, "warn"));
        if (deployment.purpose() == Deployment.Purpose.FLOOD) {
            arguments.addAll(
                    words(
                            "--priority-scheduler-enabled --priority-scheduler-default-max-class interactive --priority-scheduler-config"));
            arguments.add(rig.write("smg.yaml", SMG_CLASSES.formatted(SMG_SLOTS - Deployment.BATCH_SLOTS))
                    .toString());
            arguments.addAll(List.of("--max-concurrent-requests", "" + SMG_SLOTS));
        } else {
            arguments.addAll(List.of("--max-concurrent-requests", "0"));
        }
        return start(rig, "smg", deployment, List.of(), arguments, "/readiness");
    }

    /** One Uvicorn worker, as its production checklist advises. */
    static Proxy liteLlm(BenchRig rig, Deployment deployment) throws IOException, InterruptedException {
        String entry =
                "  - {model_name: %s, litellm_params: {model: hosted_vllm/%s, api_base: '%s/v1', api_key: none%s}}\n";
        var models = new StringBuilder();
        for (URI endpoint : deployment.endpoints()) {
            models.append(entry.formatted(StampingBackend.MODEL, StampingBackend.MODEL, endpoint, ""));
            // Its priority queue holds calls only while no endpoint is healthy, so a cap on a second name does more.
            models.append(entry.formatted(
                    Deployment.BATCH_MODEL,
                    StampingBackend.MODEL,
                    endpoint,
                    ", max_parallel_requests: " + Deployment.BATCH_SLOTS));
        }
        Path config = rig.write("litellm.yaml", """
                model_list:
                %srouter_settings: {routing_strategy: simple-shuffle, num_retries: 0, disable_cooldowns: true}
                litellm_settings: {request_timeout: 600, set_verbose: false, json_logs: true, telemetry: false}
                general_settings: {master_key: %s, disable_spend_logs: true, disable_error_logs: true}
                """.formatted(models, Gateway.key(0)));
        List<String> environment = words(
                "LITELLM_MODE=PRODUCTION LITELLM_LOG=ERROR AIOHTTP_CONNECTOR_LIMIT=0 AIOHTTP_CONNECTOR_LIMIT_PER_HOST=0");
        // Each of these would otherwise be downloaded.
        words("MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES")
                .forEach(list -> environment.add("LITELLM_LOCAL_" + list + "=True"));
        return start(
                rig,
                "litellm",
                deployment,
                environment,
                List.of("--config", config.toString(), "--num_workers", "1", "--keepalive_timeout", "120"),
                "/health/liveliness");
    }

    /** It is told the size of the cache and what each step costs, as its manual asks. */
    private static String programScheduling() {
        EngineSettings engine = AgentComparison.ENGINE;
        StepCosts costs = engine.costs();
        return JsonMapper.shared()
                .writeValueAsString(Map.of(
                        "program_scheduling_enable_key", "auto",
                        "global_queue", true,
                        "token_capacity_per_dp_rank", engine.kvTokens(),
                        "prefill_cost_model",
                                Map.of(
                                        "intercept_seconds",
                                        costs.step() / 1e9,
                                        "linear_seconds_per_1k_tokens",
                                        costs.prefillToken() / 1e6,
                                        "quadratic_seconds_per_1k_tokens_squared",
                                        0,
                                        "decode_throughput_alpha",
                                        0.15),
                        "decode_throughput_model",
                                Map.of(
                                        "fixed_step_seconds",
                                        costs.step() / 1e9,
                                        "batch_step_seconds_per_request",
                                        costs.decodingSequence() / 1e9,
                                        "context_step_seconds_per_token",
                                        costs.contextToken() / 1e9)));
    }

    private static List<String> routerArguments(BenchRig rig, Deployment deployment, String logLevel)
            throws IOException {
        List<String> arguments = words(
                "--policy cache_aware --log-level %s --worker-startup-check-interval 1 --prometheus-host 127.0.0.1 --prometheus-port %d --worker-urls"
                        .formatted(logLevel, rig.freeAddress().getPort()));
        deployment.endpoints().forEach(endpoint -> arguments.add(endpoint.toString()));
        return arguments;
    }

    private static Proxy start(
            BenchRig rig,
            String name,
            Deployment deployment,
            List<String> environment,
            List<String> arguments,
            String probe)
            throws IOException, InterruptedException {
        String installed = rig.start(
                        "install",
                        List.of(
                                BenchRig.checkout("bin/python-environment").toString(),
                                "peers/" + name,
                                "--requirements",
                                pins(name).toString()))
                .awaitOutput()
                .lines()
                .reduce("", (earlier, last) -> last);
        URI url = rig.freeAddress();
        List<String> command = words("env --ignore-environment PATH=/usr/bin:/bin HF_HUB_OFFLINE=1 DO_NOT_TRACK=1");
        command.add("HOME=" + Files.createDirectory(rig.file(name + "-home")));
        command.addAll(environment);
        command.add(installed + "/bin/" + name);
        command.addAll(arguments);
        command.addAll(List.of("--host", url.getHost(), "--port", "" + url.getPort()));
        return new PlainProxy(
                url,
                rig.start(name, BenchRig.on(command, deployment.cpuNumbers())).awaitReady(url.resolve(probe)));
    }

    private static Path pins(String name) {
        return BenchRig.checkout("bench/peers/" + name + ".txt");
    }

    private static List<String> words(String line) {
        return new ArrayList<>(List.of(line.split(" ")));
    }
}
