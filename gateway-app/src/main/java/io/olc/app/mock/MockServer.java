package io.olc.app.mock;

import io.netty.channel.EventLoop;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.olc.app.mock.engine.CacheLookups;
import java.net.URI;
import java.time.Duration;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** A simulated model server on a real socket. One thread of its own does all its work. */
public final class MockServer implements AutoCloseable {
    private final Counters counters = new Counters();
    private final LoopResources loops = LoopResources.create("olc-mock", 1, true);
    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);
    private final String host;
    private final Generator generator;
    private final DisposableServer server;

    private MockServer(MockSettings settings) {
        host = settings.host();
        generator = generator(
                settings.timing(), loops.onServer(LoopResources.DEFAULT_NATIVE).next());
        try {
            server = HttpServer.create()
                    .host(host)
                    .port(settings.port())
                    .runOn(loops)
                    .doOnChannelInit((observer, channel, address) -> connections.add(channel))
                    .handle(new MockHandler(settings, generator, counters, this::load)::handle)
                    .bindNow();
        } catch (RuntimeException e) {
            stopLoop();
            throw e;
        }
    }

    /** Starts listening, or throws {@link reactor.netty.ChannelBindException}. */
    public static MockServer start(MockSettings settings) {
        return new MockServer(settings);
    }

    public int port() {
        return server.port();
    }

    /** The base address, with no path. */
    public URI url() {
        return URI.create("http://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port());
    }

    /** Input tokens of the calls that reached their first token or their end. */
    public long promptTokens() {
        return counters.promptTokens.get();
    }

    /** Output tokens so far. Of a stream, only those that its connection had room for. */
    public long generationTokens() {
        return counters.generationTokens.get();
    }

    /** Inference calls accepted. Errors and token counts are not among them. */
    public long requests() {
        return counters.requests.get();
    }

    /** Calls whose client left before their last token. */
    public long aborted() {
        return counters.aborted.get();
    }

    /** The most calls that were ever open at once, running or waiting. */
    public int maxConcurrent() {
        return counters.maxOpen.get();
    }

    /** Sequences in the engine's batch as of its latest step; without an engine, open calls. */
    public int running() {
        return load().running();
    }

    /** Sequences in the engine's queue as of its latest step. */
    public int waiting() {
        return load().waiting();
    }

    /** As of the engine's latest step; without an engine, none. */
    public CacheLookups cacheLookups() {
        return load().lookups();
    }

    /** Changes the engine's speed from its next step. */
    public void setSpeed(double speed) {
        if (!(generator instanceof EngineRunner runner)) {
            throw new IllegalStateException("this mock runs no engine");
        }
        runner.setSpeed(speed);
    }

    /** Blocks until the server is closed. */
    public void awaitClose() {
        server.onDispose().block();
    }

    /** Stops at once and drops every connection, as a crash would. */
    @Override
    public void close() {
        // Stopping the loop does not always close the listener.
        if (server.channel().isOpen()) {
            server.channel().close().awaitUninterruptibly();
        }
        connections.close().awaitUninterruptibly();
        stopLoop();
    }

    private void stopLoop() {
        loops.disposeLater(Duration.ZERO, Duration.ofSeconds(5)).block();
    }

    private EngineLoad load() {
        return generator instanceof EngineRunner runner ? runner.load() : EngineLoad.withoutEngine(counters.open.get());
    }

    private static Generator generator(MockSettings.Timing timing, EventLoop loop) {
        if (timing instanceof MockSettings.Batched batched) {
            return new EngineRunner(batched.engine(), loop);
        }
        if (timing instanceof MockSettings.Paced paced) {
            return Generator.paced(paced.tokensPerSecond(), loop);
        }
        return Generator.immediate();
    }
}
