package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.ScriptedBackend;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import javax.net.ServerSocketFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Counts what reaches it, by model. An answer has as many output tokens as the call's {@code seed}, if it has one. */
final class CountingBackend implements AutoCloseable {
    private static final int INPUT = 10;

    static final class Served {
        final AtomicInteger calls = new AtomicInteger();
        final AtomicInteger outputTokens = new AtomicInteger();
        final AtomicInteger mostAtOnce = new AtomicInteger();
        volatile Duration delay = Duration.ZERO;
        private final AtomicInteger running = new AtomicInteger();
        private final Queue<BackendCall> streams = new ConcurrentLinkedQueue<>();
    }

    /** A stream that stays open until the test ends it. */
    record Held(RawClient client, BackendCall call, Served served) {
        /** Brings the stream's output to so many tokens, with its greeting. */
        void writeUpTo(int output) {
            call.chunk(BackendCall.token("a").repeat(output - 2) + BackendCall.token("so far"));
            client.readUntil("so far");
        }

        void finish(int output) {
            served.outputTokens.addAndGet(output);
            call.endStream(INPUT, output);
            try (client) {
                assertThat(client.response().body()).endsWith(BackendCall.DONE);
            }
        }
    }

    private final Map<String, Served> models = new ConcurrentHashMap<>();
    private final ScriptedBackend server = new ScriptedBackend(ServerSocketFactory.getDefault()).always(this::answer);

    URI url() {
        return server.url();
    }

    Served served(String model) {
        return models.computeIfAbsent(model, name -> new Served());
    }

    /** Takes over the stream that this client has asked for, which must be admitted. */
    Held hold(RawClient client, String model) {
        client.readUntil("Hello");
        return new Held(client, served(model).streams.remove(), served(model));
    }

    private void answer(BackendCall call) {
        JsonNode request = JsonMapper.shared().readTree(call.body());
        Served served = served(request.get("model").asString());
        served.calls.incrementAndGet();
        if (request.path("stream").asBoolean(false)) {
            served.streams.add(call);
            call.beginStream().chunk(BackendCall.token("Hello"));
            return;
        }
        int output = request.path("seed").asInt(0);
        served.outputTokens.addAndGet(output);
        served.mostAtOnce.accumulateAndGet(served.running.incrementAndGet(), Math::max);
        LockSupport.parkNanos(served.delay.toNanos());
        served.running.decrementAndGet();
        call.complete(INPUT, output);
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
