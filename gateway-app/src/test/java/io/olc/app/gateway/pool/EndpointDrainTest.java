package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Cli;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointDrainTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend leaving = rig.backend();
    private final ScriptedBackend staying = rig.backend().always(call -> call.complete(1, 1));
    private final String alone = "pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(leaving.url());
    private final String both = alone.replace("'], models", "', '" + staying.url() + "'], models");

    @Test
    void everyReplicaSparesTheEndpointAndTheCommandOutwaitsItsStream() {
        String redis = "redis: {url: '%s', timeout: 5s}\n"
                .formatted(rig.closing(TestRedis.standalone()).url());
        TestGateway a = rig.ownGateway(both + redis, beans -> {});
        TestGateway b = rig.ownGateway(both + redis, beans -> {});
        RawClient client = b.open(Request.stream());
        BackendCall stream = leaving.next().beginStream().chunk(BackendCall.token("Hi"));
        String status = "/api/drain?endpoint=" + leaving.url();

        CompletableFuture<Cli> drain = CompletableFuture.supplyAsync(
                () -> Cli.ask(a, "drain " + leaving.url().getAuthority()), task -> new Thread(task).start());

        eventually(() -> assertThat(a.admin(status).json().get("calls").asInt()).isOne());
        IntStream.range(0, 4).forEach(call -> List.of(a, b).forEach(replica -> replica.send(chat())));
        assertThat(staying.calls()).hasSize(8);
        assertThat(drain).isNotDone();
        stream.endStream(1, 1);
        assertThat(client.response().body()).endsWith(BackendCall.DONE);
        assertThat(drain.join().text()).contains("is drained");

        a.restart();
        assertThat(a.metrics().sum("olc_endpoint_drained")).isOne();
        assertThat(b.admin(Request.post("/api/drain", "{'endpoint':'" + leaving.url() + "','undo':true}")
                                .header("Host", "localhost")
                                .header("Content-Type", "application/json"))
                        .status())
                .isEqualTo(200);
        eventually(() -> assertThat(a.metrics().sum("olc_endpoint_drained")).isZero());
    }

    @Test
    void aDrainOutlivesAReloadAndCallsWaitUntilItIsUndone() {
        TestGateway gateway = rig.gateway(alone);
        Cli.ask(gateway, "drain nowhere:1").assertFails(1, leaving.url().toString());
        assertThat(Cli.ask(gateway, "drain " + leaving.url()).text()).contains("is drained");
        gateway.reload(alone.replace("main", "renamed"));
        RawClient waiting = gateway.open(chat());
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());

        assertThat(Cli.ask(gateway, "drain --undo " + leaving.url()).text()).contains("back in use");

        leaving.next().complete(1, 1);
        assertThat(waiting.response().status()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDrainOutlivesTheOnlyReplica(boolean withRedis) {
        TestRedis redis = withRedis ? rig.closing(TestRedis.standalone()) : null;
        TestGateway gateway = rig.ownGateway(
                both + (redis == null ? "" : "redis: {url: '%s', timeout: 5s}\n".formatted(redis.url())), beans -> {});
        assertThat(Cli.ask(gateway, "drain " + leaving.url()).text()).contains("is drained");

        gateway.restart(() -> {
            if (redis != null) {
                // As when the stopped replica's notice has expired.
                assertThat(redis.commands().del("olc:1:{0}:drains")).isOne();
            }
        });

        assertThat(gateway.metrics().sum("olc_endpoint_drained", "endpoint=" + leaving.url()))
                .isOne();
    }
}
