package io.olc.app.fleet;

import static io.olc.app.rig.Talk.ask;
import static io.olc.app.rig.Talk.heardBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Talk;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Sessions in Redis, across replicas and outages. */
class SharedSessionsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private TestRedis redis;
    private ScriptedBackend backend;

    @BeforeEach
    void start() {
        redis = rig.closing(TestRedis.standalone());
        backend = rig.backend().always(Talk::reply);
    }

    @Test
    void aConversationOutlivesAReplicaKilledInTheMiddleOfATurn() {
        String file = file("{history: true}");
        GatewayProcess doomed = rig.closing(GatewayProcess.start(file));
        // Its clock is years off, which must not age the conversation.
        TestGateway survivor = gateway(file);
        doomed.awaitMetric(Fleet.DEGRADED, 0);
        List<String> whole = new ArrayList<>();
        for (int turn = 0; turn < 6; turn++) {
            Request request = ask("s", "q" + turn, "'stream':" + (turn % 3 == 0));
            assertThat((turn % 2 == 0 ? doomed.send(request) : survivor.send(request)).verdict())
                    .isEqualTo("200");
            whole.addAll(List.of("q" + turn, "re:q" + turn));
        }
        backend.always(call -> call.beginStream().chunk(BackendCall.token("half")));
        rig.closing(doomed.open(ask("s", "last", "'stream':true"))).readUntil("half");
        assertThat(survivor.send(ask("s", "last")).verdict()).isEqualTo("409 session_busy");

        doomed.kill();

        // Instead of waiting for the dead replica's lease to lapse.
        String lease = redis.commands().keys("*turn:*").get(0);
        assertThat(redis.commands().pttl(lease)).isBetween(1L, 10_000L);
        redis.commands().pexpire(lease, 1);
        backend.always(Talk::reply);
        Rig.eventually(
                () -> assertThat(survivor.send(ask("s", "last")).verdict()).isEqualTo("200"));
        whole.add("last");
        assertThat(heardBy(backend)).isEqualTo(whole);
    }

    @Test
    void replicasShareOneWindowAndWithoutRedisEachAllowsItsShare() {
        String file = file("{messages: 20}");
        List<TestGateway> replicas = List.of(gateway(file), gateway(file));
        replicas.forEach(replica -> replica.awaitMetric("olc_replicas", 2));
        AtomicInteger admitted = new AtomicInteger();
        IntStream.range(0, 100)
                .mapToObj(i -> Fleet.inBackground(() -> admitted.addAndGet(admitted(replicas.get(i % 2), "raced", 1))))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(admitted).hasValue(20);

        redis.kill();
        for (TestGateway replica : replicas) {
            replica.awaitMetric(Fleet.DEGRADED, 1);
            assertThat(admitted(replica, "s", 15)).isEqualTo(10);
        }

        redis.restart();
        replicas.forEach(replica -> replica.awaitMetric(Fleet.DEGRADED, 0));
        assertThat(replicas.stream()
                        .mapToInt(replica -> admitted(replica, "s", 1))
                        .sum())
                .isLessThan(2);
        assertThat(admitted(replicas.get(0), "s", 5)).isZero();
    }

    @Test
    void withoutRedisATurnIsRefusedUnlessHistoryMayGoOnLocally() {
        TestGateway strict = gateway(file("{history: true}"));
        TestGateway lenient = gateway(file("{history: {on-failure: local}}"));
        strict.send(ask("s", "one"));
        lenient.send(ask("s", "two"));

        redis.kill();
        strict.awaitMetric(Fleet.DEGRADED, 1);
        lenient.awaitMetric(Fleet.DEGRADED, 1);

        assertThat(strict.send(ask("s", "refused")).verdict()).isEqualTo("503 unavailable");
        assertThat(strict.send(Request.chat()).verdict()).isEqualTo("200");
        assertThat(lenient.send(ask("s", "three")).verdict()).isEqualTo("200");
        assertThat(heardBy(backend)).containsExactly("one", "re:one", "two", "re:two", "three");

        redis.restart();
        Rig.eventually(() -> assertThat(Talk.said(strict.send(Talk.read("s")).json()))
                .containsExactly("one", "re:one", "two", "re:two", "three", "re:three"));
    }

    @Test
    void aTurnThatCannotBeStoredDoesNotLookLikeASuccess() {
        TestGateway gateway = gateway(file("{history: true}"));
        backend.always(call -> {
            redis.kill();
            Talk.reply(call);
        });

        assertThat(gateway.send(ask("s", "one", "'stream':true")).body())
                .contains("re:", "\"code\":\"unavailable\"")
                .doesNotContain("[DONE]");
        assertThat(gateway.onlyRecord().get("outcome").asString()).isEqualTo("failed");
    }

    @Test
    void aSessionOverItsLimitIsRefusedWithoutFetchingItsHistory() {
        TestGateway gateway = gateway(file("{messages: 1, history: true}"));
        assertThat(admitted(gateway, "s", 2)).isEqualTo(1);
        gateway.awaitIdle();

        // The gateway's clock stands still, so it remembers the refusal; history alone would now answer 503.
        redis.kill();
        assertThat(gateway.send(ask("s", "again")).verdict()).isEqualTo("429 rate_limit_exceeded");
    }

    @Test
    void noKeyShowsAnIdOrOutlivesTheTtl() {
        TestGateway gateway = gateway(file("{window: 1s, ttl: 1s, tokens: 1M, history: true}"));
        assertThat(gateway.send(ask("private-id", "one").key("sk-private")).verdict())
                .isEqualTo("200");
        assertThat(sessionKeys()).hasSizeGreaterThan(1).noneMatch(key -> key.contains("private"));

        Rig.eventually(() -> assertThat(sessionKeys()).isEmpty());
    }

    private List<String> sessionKeys() {
        return redis.commands().keys("*").stream()
                .filter(key -> key.matches(".*(session|window|history|turn).*"))
                .toList();
    }

    private String file(String sessions) {
        return """
                redis: {url: "%s", timeout: 5s}
                pools: {main: {endpoints: ["%s"], concurrency: unlimited}}
                sessions: %s
                """.formatted(redis.url(), backend.url(), sessions);
    }

    private static TestGateway gateway(String file) {
        TestGateway gateway = rig.ownGateway(file, beans -> {});
        gateway.awaitMetric(Fleet.DEGRADED, 0);
        return gateway;
    }

    private static int admitted(TestGateway gateway, String session, int calls) {
        return (int) IntStream.range(0, calls)
                .filter(call -> gateway.send(ask(session, "q")).status() == 200)
                .count();
    }
}
