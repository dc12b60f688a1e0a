package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Certificates;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.decision.Snapshot;
import io.olc.pool.Discovery;
import io.olc.pool.Pool;
import io.olc.pool.Resolver;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

class DiscoveryTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final Map<String, List<String>> names = new ConcurrentHashMap<>();
    private final AtomicInteger failedLookUps = new AtomicInteger();

    private TestGateway gateway(String yaml) {
        Resolver resolver = name -> {
            List<String> addresses = names.get(name);
            if (addresses == null) {
                failedLookUps.incrementAndGet();
                return Mono.error(new UnknownHostException(name));
            }
            return Mono.just(addresses.stream()
                    .map(NetUtil::createInetAddressFromIpAddressString)
                    .toList());
        };
        return rig.ownGateway(yaml, beans -> beans.registerBean(Resolver.class, () -> resolver));
    }

    private static MockServer pod(String address, int port) {
        return rig.mock(MockSettings.defaults()
                .withInstant()
                .withModels("m")
                .withHost(address)
                .withPort(port));
    }

    @Test
    void endpointsFollowTheNameAndOutliveAFailedLookUp() {
        MockServer first = pod("127.0.0.1", 0);
        MockServer second = pod("127.0.0.2", first.port());
        names.put("pods.test", List.of("127.0.0.1"));
        TestGateway gateway =
                gateway("pools: {main: {endpoints: ['dns+http://pods.test:%d'], max-wait: {standard: 0s}}}"
                        .formatted(first.port()));
        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        names.put("pods.test", List.of("127.0.0.2"));
        eventually(() -> assertThat(gateway.metrics().series().keySet())
                .anyMatch(series -> series.contains("127.0.0.2"))
                .noneMatch(series -> series.contains("127.0.0.1")));
        names.clear();
        eventually(() -> assertThat(failedLookUps).hasPositiveValue());
        gateway.send(chat());
        gateway.send(chat());

        assertThat(List.of(first.requests(), second.requests())).containsExactly(1L, 2L);

        names.put("pods.test", List.of());
        eventually(() ->
                assertThat(gateway.metrics().series().keySet()).noneMatch(series -> series.contains("127.0.0.2")));
        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");
        assertThat(second.requests()).isEqualTo(2);
    }

    @Test
    void aCallToAnEmptyPoolWaitsForItsFirstEndpoint() {
        MockServer pod = pod("127.0.0.1", 0);
        names.put("pods.test", List.of());
        TestGateway gateway = gateway("pools: {main: {endpoints: ['dns+http://pods.test:%d']}}".formatted(pod.port()));
        RawClient client = gateway.open(chat());
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());
        assertThat(gateway.metrics().series().get("olc_pool_demand{pool=\"main\"}"))
                .isPositive();

        names.put("pods.test", List.of("127.0.0.1"));

        assertThat(client.response().status()).isEqualTo(200);
        assertThat(gateway.onlyRecord().get("wait_reason").asString()).isEqualTo("endpoint");
    }

    @Test
    void aReloadsNamesAreResolvedAtOnceAndTlsAndHostUseThem(@TempDir Path directory) throws Exception {
        Path keys = directory.resolve("keys.p12");
        ScriptedBackend backend = rig.backend(Certificates.selfSigned(keys).getServerSocketFactory())
                .always(call -> call.complete(1, 1));
        Certificates.trust(keys, rig);
        names.put("localhost", List.of("127.0.0.1"));
        names.put("other.test", List.of("127.0.0.1"));
        String file = "pools: {main: {endpoints: ['dns+https://%s:" + backend.port()
                + "'], models: [m], max-wait: {standard: 0s}}}";
        TestGateway gateway = gateway(file.formatted("absent.test"));
        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");

        gateway.reload(file.formatted("other.test"));
        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");
        gateway.reload(file.formatted("localhost"));
        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        assertThat(backend.calls())
                .singleElement()
                .extracting(call -> call.headers().get("Host"))
                .isEqualTo("localhost:" + backend.port());
    }

    @Test
    void theFirstCallAfterAPoolWasEmptyIsSalted() {
        ScriptedBackend pod = rig.backend().always(call -> call.complete(1, 1));
        Consumer<BackendCall> asVllm = probe -> probe.answer(200, "{\"data\":[{\"id\":\"m\",\"owned_by\":\"vllm\"}]}");
        Consumer<BackendCall> starting = probe -> probe.answer(503, "{}");
        pod.page("/v1/models", starting);
        names.put("pods.test", List.of());
        TestGateway gateway = gateway("""
                pools: {main: {endpoints: ['dns+http://pods.test:%d'], models: [m]}}
                tenants: {a: {keys: [sk-a]}}
                """.formatted(pod.port()));

        resolveTo(gateway, List.of("127.0.0.1"));
        pod.page("/v1/models", asVllm);
        gateway.send(chat().key("sk-a"));
        assertThat(pod.next().body()).as("at a replica that never saw a server").contains("cache_salt");

        resolveTo(gateway, List.of());
        pod.page("/v1/models", starting);
        resolveTo(gateway, List.of("127.0.0.1"));
        gateway.send(chat().key("sk-a"));
        assertThat(pod.next().body()).as("at one that knew the last").contains("cache_salt");
    }

    private void resolveTo(TestGateway gateway, List<String> addresses) {
        names.put("pods.test", addresses);
        Discovery discovery = gateway.bean(Discovery.class);
        Snapshot snapshot = gateway.bean(LiveConfig.class).get();
        Pool pool = snapshot.pools().named("main");
        eventually(() -> {
            discovery.refresh(snapshot.config().pools());
            pool.follow(discovery);
            assertThat(pool.endpoints()).hasSameSizeAs(addresses);
        });
    }
}
