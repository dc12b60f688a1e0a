package io.olc.app.gateway.proxy;

import static io.olc.app.rig.BackendCall.DONE;
import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.stream;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpContentCompressor;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import reactor.netty.NettyPipeline;
import reactor.netty.http.HttpProtocol;

/** A stream comes whole through whatever a host application has made of its server. */
@Timeout(60)
class HostServerTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();

    @Test
    void aHandlerOfTheHostSeesEveryEvent() throws Exception {
        assertStreamsCompressed(
                HttpClient.Version.HTTP_1_1,
                server -> server.doOnChannelInit((observer, channel, address) ->
                        channel.pipeline().addAfter(NettyPipeline.HttpCodec, "own", new HttpContentCompressor())));
    }

    @Test
    void aStreamGoesOverHttp2() throws Exception {
        assertStreamsCompressed(
                HttpClient.Version.HTTP_2,
                server -> server.protocol(HttpProtocol.HTTP11, HttpProtocol.H2C).compress(true));
    }

    private void assertStreamsCompressed(HttpClient.Version version, NettyServerCustomizer host) throws Exception {
        URI gateway = rig.ownGateway(
                        "pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(backend.url()),
                        beans -> beans.registerBean(NettyServerCustomizer.class, () -> host))
                .url();
        HttpClient client = HttpClient.newBuilder().version(version).build();
        // Only a request without a body can upgrade the connection.
        client.send(
                HttpRequest.newBuilder(gateway.resolve("/olc/limits")).build(), HttpResponse.BodyHandlers.discarding());
        var answer = client.sendAsync(
                HttpRequest.newBuilder(gateway.resolve(stream().target()))
                        .header("Accept-Encoding", "gzip")
                        .POST(HttpRequest.BodyPublishers.ofString(stream().body()))
                        .build(),
                HttpResponse.BodyHandlers.ofInputStream());
        BackendCall call = backend.next().beginStream().chunk(token("a"));
        HttpResponse<InputStream> response = answer.get();
        call.endStream(1, 1);

        assertThat(response.version()).isEqualTo(version);
        try (InputStream body = new GZIPInputStream(response.body())) {
            assertThat(new String(body.readAllBytes(), UTF_8)).isEqualTo(token("a") + DONE);
        }
    }
}
