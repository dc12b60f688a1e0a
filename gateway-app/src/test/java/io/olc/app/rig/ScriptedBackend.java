package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;

/** A backend that says only what a test tells it to. It keeps every request but the gateway's own probes. */
public final class ScriptedBackend implements AutoCloseable {
    private static final Set<String> PROBED = Set.of("/v1/models", "/health", "/metrics");

    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<HttpSocket> open = ConcurrentHashMap.newKeySet();
    private final List<BackendCall> calls = new CopyOnWriteArrayList<>();
    private final Set<HttpSocket> carryingCalls = ConcurrentHashMap.newKeySet();
    private final List<BackendCall> probes = new CopyOnWriteArrayList<>();
    private final Map<String, Consumer<BackendCall>> pages = new ConcurrentHashMap<>();
    private volatile @Nullable Consumer<BackendCall> script;
    private int taken;

    public ScriptedBackend(ServerSocketFactory sockets) {
        listener = Io.get(() -> sockets.createServerSocket(0, 200, Rig.LOOPBACK));
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    public URI url() {
        return URI.create("http://" + Rig.LOOPBACK.getHostAddress() + ":" + port());
    }

    /** Answers each request from now on, on a thread of its own. The gateway may hang up on a script. */
    public ScriptedBackend always(Consumer<BackendCall> answer) {
        script = answer;
        return this;
    }

    /** Waits for the next request, for the test to answer. */
    public BackendCall next() {
        Rig.eventually(() -> assertThat(calls).hasSizeGreaterThan(taken));
        return calls.get(taken++);
    }

    public List<BackendCall> calls() {
        return List.copyOf(calls);
    }

    /** Answers the probes of this path from now on, instead of a 404. */
    public ScriptedBackend page(String path, Consumer<BackendCall> answer) {
        pages.put(path, answer);
        return this;
    }

    public List<BackendCall> probes(String path) {
        return probes.stream().filter(probe -> probe.target().equals(path)).toList();
    }

    /** Those that have carried a call. */
    public int openConnections() {
        return carryingCalls.size();
    }

    private void accept() {
        try {
            while (true) {
                HttpSocket socket = new HttpSocket(listener.accept(), new HttpRequestDecoder());
                open.add(socket);
                threads.execute(() -> serve(socket));
            }
        } catch (IOException e) {
            assertThat(listener.isClosed()).as(e.toString()).isTrue();
        }
    }

    private void serve(HttpSocket socket) {
        try {
            while (socket.readHead() instanceof HttpRequest head) {
                BackendCall call = new BackendCall(head, socket, () -> !open.contains(socket));
                Consumer<BackendCall> answer = script;
                if (PROBED.contains(head.uri())
                        || (head.uri().endsWith("/v1/models") && !head.headers().contains("x-request-id"))) {
                    answer = pages.getOrDefault(head.uri(), probe -> probe.answer(404, "{}"));
                    probes.add(call);
                } else {
                    carryingCalls.add(socket);
                    calls.add(call);
                }
                if (!socket.readToEnd()) {
                    return;
                }
                call.body.complete(socket.body());
                if (answer != null) {
                    Consumer<BackendCall> chosen = answer;
                    threads.submit(() -> chosen.accept(call));
                }
            }
        } finally {
            socket.close();
            carryingCalls.remove(socket);
            open.remove(socket);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        open.forEach(HttpSocket::close);
        threads.shutdownNow();
    }
}
