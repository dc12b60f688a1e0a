package io.olc.app.gateway.proxy;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpHeaders;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceHeadersTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String PARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

    @ParameterizedTest
    @ValueSource(strings = {"/v1/chat/completions", "/x/v1/chat/completions", "/x/other"})
    void theyReachTheBackendUnchanged(String path) {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway = rig.gateway("""
                pools: {main: {endpoints: ["%s"], models: [m]}}
                routes: [{id: x, uri: "%<s", predicates: [Path=/x/**]}]
                """.formatted(backend.url()));
        Request request = chat().to(path)
                .header("traceparent", PARENT)
                .header("tracestate", "a=1,b=2")
                .header("tracestate", "c=3")
                .header("baggage", "team=a%20b;p=1, tier=2");

        assertThat(gateway.send(request).status()).isEqualTo(200);

        HttpHeaders seen = backend.next().headers();
        assertThat(seen.getAll("traceparent")).containsExactly(PARENT);
        assertThat(seen.getAll("tracestate")).containsExactly("a=1,b=2", "c=3");
        assertThat(seen.getAll("baggage")).containsExactly("team=a%20b;p=1, tier=2");
    }
}
