package io.olc.app.gateway.proxy;

import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.PemPair;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLServerSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    @TempDir
    static Path directory;

    @Test
    void theListenerTakesUpARenewedCertificateAndKeepsItsStreams() throws Exception {
        PemPair served = PemPair.create(directory, "localhost");
        PemPair renewed = PemPair.create(directory, "localhost", "rsa:2048");
        SSLContext trustsOld = served.trusting(served);
        ScriptedBackend backend = rig.backend();
        String plain = "pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(backend.url());
        String file = plain + "tls: {%s}\n".formatted(served.yaml());
        TestGateway gateway = rig.ownGateway(file, beans -> {});
        assertThat(gateway.url()).hasScheme("https");
        RawClient client = connect(gateway, trustsOld).write(stream());
        BackendCall call = backend.next().beginStream().chunk(token("first"));
        client.readUntil("first");

        PemPair.replace(served.cert(), renewed.cert());
        assertThat(gateway.tryReload(file).toString()).contains("tls.key: is not the key of");
        assertThat(listModels(gateway, trustsOld)).isEqualTo(200);

        PemPair.replace(served.key(), renewed.key());
        gateway.reload(file);
        assertThat(listModels(gateway, renewed.trusting(renewed))).isEqualTo(200);
        assertThatThrownBy(() -> listModels(gateway, trustsOld)).hasCauseInstanceOf(SSLHandshakeException.class);
        call.endStream(3, 1);
        assertThat(client.response().body()).endsWith(BackendCall.DONE);

        gateway.reload(plain);
        gateway.open(chat()).awaitClose();
        assertThat(listModels(gateway, renewed.trusting(renewed))).isEqualTo(200);
    }

    private static RawClient connect(TestGateway gateway, SSLContext context) {
        return rig.closing(new RawClient(gateway.url(), context.getSocketFactory()));
    }

    private static int listModels(TestGateway gateway, SSLContext context) {
        return connect(gateway, context)
                .write(Request.get("/v1/models"))
                .response()
                .status();
    }

    @Test
    void aPoolsSettingsApplyToCallsAndProbes() throws Exception {
        PemPair server = PemPair.create(directory, "vllm");
        PemPair client = PemPair.create(directory, "gateway");
        ScriptedBackend backend = rig.backend(new AskingForCertificates(server.trusting(client)))
                .page("/v1/models", probe -> probe.answer(200, "{\"data\":[{\"id\":\"learnt\"}]}"))
                .always(call -> call.complete(1, 1));
        Path ca = Files.copy(server.cert(), directory.resolve("ca.crt"));
        String file =
                "pools: {mutual: {endpoints: ['https://127.0.0.1:%d'], max-wait: {standard: 0s}, tls: {ca: %s, %%s}}}\n"
                        .formatted(backend.port(), ca);
        String right = file.formatted("server-name: vllm, " + client.yaml());
        TestGateway gateway = rig.gateway(right);

        assertThat(gateway.send(chat()).status()).isEqualTo(200);
        Rig.eventually(
                () -> assertThat(gateway.send(Request.get("/v1/models")).body()).contains("learnt"));

        for (String wrong : new String[] {"server-name: vllm", "server-name: other, " + client.yaml(), client.yaml()}) {
            gateway.reload(file.formatted(wrong));
            // A server turns down a client's certificate only after the handshake, perhaps once the call is sent.
            assertThat(gateway.send(chat()).status()).as(wrong).isIn(502, 503);
        }
        gateway.reload(right);
        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        PemPair.replace(ca, client.cert());
        gateway.reload(right);
        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");
        assertThat(backend.calls()).hasSize(2);
    }

    @Test
    void aRouteRefusesAnUntrustedServerWithoutBlocking() throws Exception {
        PemPair server = PemPair.create(directory, "localhost");
        ScriptedBackend backend = rig.backend(server.trusting(server).getServerSocketFactory());
        TestGateway gateway = rig.gateway(
                "routes: [{id: r, uri: 'https://localhost:%d', predicates: [Path=/**]}]\n".formatted(backend.port()));

        assertThat(gateway.send(Request.get("/page")).verdict()).isEqualTo("502 upstream_error");
        assertThat(gateway.send(chat()).verdict()).isEqualTo("502 upstream_error");
        assertThat(backend.calls()).isEmpty();
    }

    @Test
    void aBadFileIsAnErrorWithItsLine() throws Exception {
        PemPair one = PemPair.create(directory, "one");
        PemPair other = PemPair.create(directory, "other");
        Path unrelated = Files.writeString(
                directory.resolve("unrelated.crt"), Files.readString(one.cert()) + Files.readString(other.cert()));
        FileSource file = new FileSource(Files.writeString(
                directory.resolve("olc.yaml"), """
                tls: {cert: %1$s/missing.crt, key: %2$s}
                pools:
                  a: {endpoints: ["https://127.0.0.1:1"], tls: {ca: %3$s}}
                  b: {endpoints: ["https://127.0.0.1:1"], tls: {cert: %4$s, key: %3$s}}
                  c: {endpoints: ["https://127.0.0.1:1"], tls: {cert: %2$s, server-name: "a b"}}
                  d: {endpoints: ["http://127.0.0.1:1"], tls: {ca: %2$s}}
                """.formatted(directory, one.cert(), one.key(), unrelated)));

        assertThatThrownBy(() -> new ConfigReader(Map.of()).read(file))
                .hasMessageContainingAll(
                        ":1: tls.cert: cannot read",
                        "is not a PEM file with a private key",
                        ":3: pools.a.tls.ca:",
                        "is not a chain",
                        ":5: pools.c.tls: needs \"key\"",
                        "is not a host name",
                        ":6: pools.d.tls: has no effect");
        assertThatThrownBy(() -> ConfigReader.withoutSecrets(Map.of()).read(file))
                .hasMessageContaining(":1: tls.key:")
                .hasMessageNotContaining("missing.crt");
    }

    private static final class AskingForCertificates extends ServerSocketFactory {
        private final SSLContext context;

        AskingForCertificates(SSLContext context) {
            this.context = context;
        }

        @Override
        public ServerSocket createServerSocket(int port) throws IOException {
            return createServerSocket(port, 0);
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog) throws IOException {
            return createServerSocket(port, backlog, InetAddress.getLoopbackAddress());
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog, InetAddress address) throws IOException {
            var socket = (SSLServerSocket) context.getServerSocketFactory().createServerSocket(port, backlog, address);
            socket.setNeedClientAuth(true);
            return socket;
        }
    }
}
