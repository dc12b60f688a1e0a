package io.olc.bench.peers;

import io.olc.bench.overhead.MeteredProxy;
import io.olc.bench.overhead.PlainProxy;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.overload.SocketPath;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.model.Priority;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The proxies that are compared. */
enum Contender {
    OLC(
            "OLC Gateway",
            "Checks a key and three limits, reads the body, schedules, routes by prefix, settles the tokens, and writes metrics and a usage record."),
    NGINX("nginx", "Passes the bytes to each endpoint in turn. It reads no body, and checks, meters and logs nothing."),
    VLLM_ROUTER(
            "vllm-router",
            "Parses the body, picks an endpoint, and keeps metrics. Its `cache_aware` does not look at a chat's messages. It checks no key, limits no tokens and keeps no usage record."),
    SMG(
            "smg",
            "Parses the body, routes by prefix (`cache_aware`), and keeps metrics. Its keys and token limits are left off, and it keeps no usage record."),
    LITELLM(
            "LiteLLM",
            "Checks the master key, rebuilds the call and each event, picks an endpoint at random, and counts tokens. With no database it has no budgets or spend log."),
    STOCK(
            "stock Spring Cloud Gateway",
            "Passes the bytes to one endpoint, and keeps metrics. It runs only for the latency.");

    final String title;
    final String work;

    Contender(String title, String work) {
        this.title = title;
        this.work = work;
    }

    /** Of those that ours is compared with. */
    boolean isLlmGateway() {
        return this == VLLM_ROUTER || this == SMG || this == LITELLM;
    }

    @Override
    public String toString() {
        return PeersCommand.word(this);
    }

    boolean isJvm() {
        return this == OLC || this == STOCK;
    }

    Proxy start(BenchRig rig, Deployment deployment) throws IOException, InterruptedException {
        return switch (this) {
            case OLC -> new MeteredProxy(Gateway.serve(rig, settings(deployment)));
            case NGINX -> PlainProxy.plainNginx(rig, deployment.endpoints());
            case VLLM_ROUTER -> PypiPeers.vllmRouter(rig, deployment);
            case SMG -> PypiPeers.smg(rig, deployment);
            case LITELLM -> PypiPeers.liteLlm(rig, deployment);
            case STOCK ->
                PlainProxy.stock(
                        rig,
                        Map.of(StampingBackend.MODEL, deployment.endpoints().get(0)));
        };
    }

    /** How a caller beside a flood tells this peer who it is. */
    Map<String, String> headers(Priority priority) {
        return switch (this) {
            case SMG -> Map.of("x-smg-priority", priority == Priority.BATCH ? "bulk" : "interactive");
            case LITELLM -> Map.of("Authorization", Gateway.AUTHORIZATION);
            default -> Map.of();
        };
    }

    String model(Priority priority) {
        return this == LITELLM && priority == Priority.BATCH ? Deployment.BATCH_MODEL : StampingBackend.MODEL;
    }

    /** The same for every purpose. */
    private static String settings(Deployment deployment) {
        String endpoints =
                deployment.endpoints().stream().map(url -> "'" + url + "'").collect(Collectors.joining(", "));
        String tenants = Stream.of(Priority.INTERACTIVE, Priority.BATCH)
                .map(priority -> "  %1$s: {keys: [%2$s], priority: %1$s}\n"
                        .formatted(priority.word(), SocketPath.key(priority.word())))
                .collect(Collectors.joining());
        return "pools: {main: {endpoints: [%s], models: [%s]}}\n".formatted(endpoints, StampingBackend.MODEL)
                + Gateway.tenants(1)
                + tenants
                + Gateway.RULES;
    }
}
