package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;

class ForwardingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String OFFICE_ONLY = "{name: office, match: {ip: {not: 127.0.0.0/8}}, admission: deny}";

    private final ScriptedBackend backend = rig.backend()
            .always(call -> call.answer(
                    200,
                    BackendCall.completion("Hi", 1, 1),
                    "Connection: keep-alive, X-Inner",
                    "X-Inner: 1",
                    "X-Outer: 1"));

    private TestGateway start(String yaml) {
        return rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}\n%s".formatted(backend.url(), yaml));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"/v1/chat/completions", "/pool/v1/chat/completions", "/url/v1/chat/completions", "/url/other"})
    void whatConnectionNamesGoesNoFurtherEitherWay(String path) {
        TestGateway gateway = start("""
    routes:
      - {id: pool, uri: 'olc://main', predicates: [Path=/pool/**], filters: [StripPrefix=1, 'SetRequestHeader=X-Route,r']}
      - {id: url, uri: '%s', predicates: [Path=/url/**], filters: ['SetRequestHeader=X-Route,r']}
    """.formatted(backend.url()));

        Response response = gateway.send(chat().to(path)
                .header("Connection", "keep-alive ,x-ONE,, content-length")
                .header("Connection", "X-Two, X-Route")
                .header("X-One", 1)
                .header("X-Two", 2)
                .header("X-Three", 3)
                .header("X-Route", "r"));

        BackendCall call = backend.next();
        assertThat(call.headers().names()).contains("X-Three").doesNotContain("X-One", "X-Two");
        assertThat(call.headers().get("X-Route")).isEqualTo(path.startsWith("/v1") ? null : "r");
        assertThat(call.body()).contains("Hi there");
        assertThat(response.header("X-Inner")).isNull();
        assertThat(response.header("X-Outer")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                OFFICE_ONLY,
                "{name: office, match: {ip: 127.0.0.0/8}, admission: allow}, {name: rest, admission: deny}"
            })
    void anUntrustedProxysAddressPassesNoAllowList(String rules) {
        TestGateway gateway = start("rules: [" + rules + "]");
        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        for (String header : List.of("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via")) {
            Response response = gateway.send(chat().header(header, "127.0.0.9"));
            assertThat(response.verdict()).as(header).isEqualTo("403 access_denied");
            assertThat(response.body()).contains("trusted-proxies");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    X-Forwarded-For | 127.0.0.9            | 200
    X-Forwarded-For | 192.0.2.1            | 403
    X-Forwarded-For | 192.0.2.1, 127.0.0.9 | 403
    X-Forwarded-For | unknown              | 403
    Forwarded       | for=192.0.2.1        | 403
    """)
    void aTrustedProxyMustNameTheCaller(String header, String value, int status) {
        TestGateway gateway = start("trusted-proxies: 127.0.0.1\nrules: [" + OFFICE_ONLY + "]");

        assertThat(gateway.send(chat().header(header, value).header("Connection", header))
                        .status())
                .isEqualTo(status);
    }

    @Test
    void denyListsAndCountersKeepThePeersAddress() {
        TestGateway gateway = start("""
    rules:
      - {name: banned, match: {ip: 127.0.0.1, stream: true}, admission: deny}
      - {name: each, per: ip, limits: {requests: 1, every: 1h}}
    """);

        assertThat(gateway.send(Request.stream().header("X-Forwarded-For", "192.0.2.1"))
                        .status())
                .isEqualTo(403);
        assertThat(gateway.send(chat().header("X-Forwarded-For", "192.0.2.1")).status())
                .isEqualTo(200);
        assertThat(gateway.send(chat().header("X-Forwarded-For", "192.0.2.2")).status())
                .isEqualTo(429);
    }

    @Test
    void aHostThatBelievesForwardedHeadersOpensNoAllowList() {
        TestGateway gateway = rig.ownGateway(
                "pools: {main: {endpoints: ['%s'], models: [m]}}\nrules: [%s]".formatted(backend.url(), OFFICE_ONLY),
                beans -> beans.registerBean(NettyServerCustomizer.class, () -> server -> server.forwarded(true)));

        assertThat(gateway.send(chat().header("Forwarded", "for=127.0.0.9")).body())
                .contains("127.0.0.1 forwarded the call");
    }
}
