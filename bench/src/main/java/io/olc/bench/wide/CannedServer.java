package io.olc.bench.wide;

import io.netty.buffer.Unpooled;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import tools.jackson.databind.json.JsonMapper;

/** Reads each request to its end, and gives the answer that its path has. It does no work, so all that is added shows. */
final class CannedServer implements AutoCloseable {
    private final Map<String, byte[]> answers = new ConcurrentHashMap<>();
    private final DisposableServer server = HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .handle((request, response) -> {
                byte[] answer = answers.get(request.fullPath());
                return request.receive()
                        .then()
                        .then(Mono.defer(() -> answer == null
                                ? response.sendNotFound()
                                : response.header("Content-Type", "application/json")
                                        .send(Mono.just(Unpooled.wrappedBuffer(answer)))
                                        .then()));
            })
            .bindNow();

    void answer(String path, Object json) {
        answers.put(path, JsonMapper.shared().writeValueAsBytes(json));
    }

    URI url() {
        return URI.create("http://127.0.0.1:" + server.port());
    }

    @Override
    public void close() {
        server.disposeNow();
    }
}
