package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Crowd;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BalancingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final List<ScriptedBackend> backends = List.of(rig.backend(), rig.backend(), rig.backend());

    private TestGateway start(Consumer<BackendCall> script) {
        List<String> urls = backends.stream()
                .map(backend -> "'" + backend.always(script).url() + "'")
                .toList();
        return rig.gateway("pools: {main: {endpoints: %s, models: [m], concurrency: 4}}".formatted(urls));
    }

    private List<Integer> callsOfEach() {
        return backends.stream().map(backend -> backend.calls().size()).toList();
    }

    private int calls() {
        return callsOfEach().stream().mapToInt(Integer::intValue).sum();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallThatABackendHasReadIsNeverSentAgain(boolean dropped) {
        TestGateway gateway = start(dropped ? BackendCall::drop : call -> call.answer(503, "{}"));

        assertThat(gateway.send(chat()).status()).isEqualTo(dropped ? 502 : 503);

        assertThat(calls()).isOne();
    }

    @Test
    void aPoolThatCannotBeReachedCountsTheCallOnce() {
        URI first = rig.unreachable();
        TestGateway gateway = rig.gateway(
                Spending.fileWithNoWait(first).replace("\"], models", "\", '" + rig.unreachable() + "'], models"));

        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");

        assertThat(gateway.charges()).containsExactly("503 failed 0+0");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConversationKeepsToOneEndpoint(boolean bySession) {
        TestGateway gateway = start(call -> call.complete(1, 1));

        // Four, so that taking turns among three endpoints would move each of them.
        for (int turn = 0; turn < 16; turn++) {
            int talk = turn % 4;
            String opening = ("Talk " + talk + ". ").repeat(500);
            Request request = bySession
                    ? chat().header("X-Session-Id", talk)
                    : chat().withBody(chat().body().replace("Hi there", opening + "More. ".repeat(turn)));
            gateway.send(request.header("X-Talk", talk));
        }

        assertThat(backends)
                .flatMap(backend -> backend.calls().stream()
                        .map(call -> call.headers().get("X-Talk"))
                        .distinct()
                        .toList())
                .containsExactlyInAnyOrder("0", "1", "2", "3");
        assertThat(Collections.max(callsOfEach())).isLessThan(16);
    }

    @Test
    void aBusySessionSpillsOver() {
        TestGateway gateway = start(call -> {});

        for (int i = 0; i < 12; i++) {
            gateway.open(chat().header("X-Session-Id", "one"));
        }

        eventually(() -> assertThat(callsOfEach()).containsExactly(4, 4, 4));
    }

    @Test
    void aKilledEndpointFailsOnlyItsRunningCalls() throws Exception {
        TestGateway gateway = start(call -> {});
        List<RawClient> clients =
                IntStream.range(0, 30).mapToObj(i -> gateway.open(chat())).toList();
        eventually(() -> assertThat(callsOfEach()).containsExactly(4, 4, 4));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isEqualTo(18));

        backends.get(0).close();
        for (ScriptedBackend survivor : backends.subList(1, 3)) {
            List<BackendCall> running = survivor.calls();
            survivor.always(call -> call.complete(1, 1));
            running.forEach(call -> call.complete(1, 1));
        }

        List<String> verdicts =
                clients.stream().map(client -> client.response().verdict()).toList();
        assertThat(verdicts)
                .filteredOn(verdict -> !verdict.equals("200"))
                .hasSize(4)
                .containsOnly("502 upstream_error");
        assertThat(Crowd.send(gateway, 12, 60, i -> chat())).containsOnly("200");
    }
}
