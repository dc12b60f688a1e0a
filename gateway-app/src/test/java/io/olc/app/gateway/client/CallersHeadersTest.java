package io.olc.app.gateway.client;

import static io.olc.app.rig.Request.chat;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Io;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class CallersHeadersTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String ID = "x-request-id";
    private static final String NAMES = "tags: {user: [{header: X-User-Name}, {body: /user}]}\nrecord-tags: user\n";

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));

    private TestGateway start(String more) {
        return rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(backend.url()) + more);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Zoë", "Voilà", "张伟", "Å😀"})
    void aNameInAHeaderIsTheSameAsInTheBody(String name) {
        TestGateway gateway = start(NAMES + """
                rules: [{name: each, per: user, limits: {requests: 1, reset: day, overrides: {%s: 2}}}]
                """.formatted(name));
        Request named = chat().header("X-User-Name", name);

        assertThat(gateway.send(chat("'user':'" + name + "'")).status()).isEqualTo(200);
        assertThat(gateway.send(named).status()).isEqualTo(200);
        assertThat(gateway.send(named).status()).isEqualTo(429);

        assertThat(gateway.records())
                .extracting(record -> record.at("/tags/user").asString())
                .containsOnly(name);
        assertThat(backend.calls().get(1).headers().get("X-User-Name").getBytes(ISO_8859_1))
                .isEqualTo(name.getBytes(UTF_8));
    }

    @Test
    void aNameInLatin1IsReadToo() {
        TestGateway gateway = start(NAMES);
        Request named = chat().header("X-User-Name", "Zoë").header("Connection", "close");

        Io.run(() -> {
            try (Socket socket =
                    new Socket(gateway.url().getHost(), gateway.url().getPort())) {
                socket.getOutputStream().write((named.head() + named.body()).getBytes(ISO_8859_1));
                socket.getInputStream().readAllBytes();
            }
        });

        assertThat(gateway.onlyRecord().at("/tags/user").asString()).isEqualTo("Zoë");
    }

    @Test
    void theCallersIdIsRecordedAndFindsItsNewestCall() {
        TestGateway gateway = start("");
        String first = gateway.send(chat().header(ID, "édge-42").model("other")).header(ID);
        gateway.awaitIdle();
        gateway.clock().advance(Duration.ofSeconds(1));
        String second = gateway.send(chat().header(ID, "édge-42")).header(ID);
        gateway.awaitIdle();
        gateway.clock().advance(Duration.ofSeconds(1));
        gateway.send(chat().header(ID, first));
        gateway.send(chat().header(ID, "x".repeat(5000)));
        gateway.send(chat());

        assertThat(gateway.records())
                .extracting(record -> record.path("caller_request_id").asString("none"))
                .containsExactlyInAnyOrder("édge-42", "édge-42", first, "x".repeat(255) + "…", "none");
        assertThat(backend.next().headers().getAll(ID)).containsExactly(second);
        assertThat(found(gateway, "%20%C3%A9dge-42%20")).isEqualTo(second);
        assertThat(found(gateway, first)).isEqualTo(first);
        assertThat(gateway.admin("/api/calls?id=dge-42").status()).isEqualTo(404);
        JsonNode search = gateway.admin("/api/status/refusals?q=%C3%A9dge-42").json();
        assertThat(search.at("/by_id/found/call/request_id").asString()).isEqualTo(second);
        assertThat(search.at("/refusals/0/request_id").asString()).isEqualTo(first);
    }

    private static String found(TestGateway gateway, String id) {
        return gateway.admin("/api/calls?id=" + id)
                .json()
                .at("/call/request_id")
                .asString();
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-claude-code-session-id", "session-id"})
    void anAgentsSessionHasLimitsAndNoHistory(String header) {
        TestGateway gateway = start("sessions: {messages: 2, history: true}");
        Request turn = chat().header(header, "run-1");

        assertThat(gateway.send(turn).header("x-olc-session-remaining-messages"))
                .isEqualTo("1");
        assertThat(gateway.send(turn).status()).isEqualTo(200);
        assertThat(gateway.send(turn).header("x-olc-rule")).isEqualTo("sessions");

        assertThat(backend.calls().get(1).body()).containsOnlyOnce("Hi there");
        assertThat(gateway.send(turn.header("X-Session-Id", header)).status()).isEqualTo(200);
        assertThat(gateway.send(chat().header(header, "not an id")).status()).isEqualTo(200);
        assertThat(start("sessions: {messages: 2, header: X-Session-Id}")
                        .send(turn)
                        .status())
                .isEqualTo(200);
    }
}
