package io.olc.app.rig;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.netty.util.NetUtil;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ServerSocketFactory;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;
import org.slf4j.LoggerFactory;
import org.springframework.context.support.GenericApplicationContext;

/**
 * Starts what a test needs and stops it afterwards. It fails a test that leaves anything in flight or blocks an event
 * loop, and a class that leaks a buffer. Register it in a static field.
 */
public final class Rig implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    /** How long anything is waited for. Only a failing test waits it out. */
    static final Duration PATIENCE = Duration.ofSeconds(20);

    static final InetAddress LOOPBACK = NetUtil.LOCALHOST4;

    private final Deque<Executable> afterTest = new ArrayDeque<>();
    private ExtensionContext.Store shared;

    public static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }

    /** A gateway that other tests have used, with this file in force and every counter but {@code never} renewed. */
    public TestGateway gateway(String yaml) {
        // A reload cannot remove every tenant, so there is one gateway with tenants and one without.
        boolean keyed = yaml.contains("tenants:");
        TestGateway gateway =
                shared.computeIfAbsent(keyed, key -> new TestGateway(yaml, Map.of(), beans -> {}), TestGateway.class);
        gateway.beginTest(yaml);
        // So that it does not go on asking this test's ports for their models.
        String resting = "routes: [{id: rest, uri: '%s', predicates: [Path=/rest]}]\n".formatted(unreachable());
        afterTest.push(() -> gateway.reload(resting + (keyed ? "tenants: {rest: {keys: [sk-rest]}}" : "")));
        afterTest.push(gateway::endTest);
        return gateway;
    }

    /** A gateway for this test alone, which costs about a second. */
    public TestGateway ownGateway(String yaml, Consumer<GenericApplicationContext> beans) {
        return ownGateway(yaml, Map.of(), beans);
    }

    public TestGateway ownGateway(
            String yaml, Map<String, String> environment, Consumer<GenericApplicationContext> beans) {
        TestGateway gateway = closing(new TestGateway(yaml, environment, beans));
        afterTest.push(gateway::endTest);
        return gateway;
    }

    public ScriptedBackend backend() {
        return backend(ServerSocketFactory.getDefault());
    }

    public ScriptedBackend backend(ServerSocketFactory sockets) {
        return closing(new ScriptedBackend(sockets));
    }

    public MockServer mock(MockSettings settings) {
        return closing(MockServer.start(settings));
    }

    /** A port that refuses connections, and that nothing else can take meanwhile. */
    public URI unreachable() {
        Socket bound = closing(new Socket());
        Io.run(() -> bound.bind(new InetSocketAddress(LOOPBACK, 0)));
        return URI.create("http://" + LOOPBACK.getHostAddress() + ":" + bound.getLocalPort());
    }

    /** A port that answers no attempt to connect, like a host that has gone: its listener's backlog is full. */
    public URI silent() {
        ServerSocket listener = closing(Io.get(() -> new ServerSocket(0, 1, LOOPBACK)));
        Io.run(() -> {
            try {
                for (int queued = 0; queued < 10; queued++) {
                    closing(new Socket()).connect(listener.getLocalSocketAddress(), queued < 2 ? 0 : 100);
                }
                throw new AssertionError("The backlog does not fill");
            } catch (SocketTimeoutException full) {
                // As every later attempt will.
            }
        });
        return URI.create("http://" + LOOPBACK.getHostAddress() + ":" + listener.getLocalPort());
    }

    /** Closes it after the test, in reverse order. */
    public <T extends AutoCloseable> T closing(T resource) {
        afterTest.push(resource::close);
        return resource;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        ((Logger) LoggerFactory.getLogger("io.olc")).setLevel(Level.WARN);
        shared = context.getRoot().getStore(ExtensionContext.Namespace.create(Rig.class));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        afterTest.addLast(Watchdogs::failOnReports);
        try {
            Assertions.assertAll(afterTest);
        } finally {
            afterTest.clear();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws InterruptedException {
        Watchdogs.lookForLeaks();
        Watchdogs.failOnReports();
    }
}
