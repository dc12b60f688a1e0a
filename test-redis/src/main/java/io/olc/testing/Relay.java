package io.olc.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;

/** A TCP relay between two loopback ports that fails in the ways a network does. */
public final class Relay implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Pair> pairs = ConcurrentHashMap.newKeySet();
    private final AtomicReference<String> doomedRequest = new AtomicReference<>();
    private final ServerSocket listener;
    private final int target;
    private volatile CountDownLatch flowing = new CountDownLatch(0);
    private volatile Duration delay = Duration.ZERO;

    public Relay(int targetPort) {
        target = targetPort;
        try {
            listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.submit(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Holds all traffic, on new connections too, until {@link #resume()} delivers it. */
    public void stall() {
        if (flowing.getCount() == 0) {
            flowing = new CountDownLatch(1);
        }
    }

    /** Ends a stall or a delay. */
    public void resume() {
        delay = Duration.ZERO;
        flowing.countDown();
    }

    /** Leaves today's connections half open for good. New ones work. */
    public void swallow() {
        pairs.forEach(pair -> pair.swallowing = true);
    }

    /** Holds each piece of a request for this long. */
    public void delay(Duration duration) {
        delay = duration;
    }

    /** Passes on the next request that contains this text, and closes its connection in place of the reply. */
    public void dropReplyTo(String text) {
        doomedRequest.set(text);
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.shutdownNow();
        pairs.forEach(Pair::close);
    }

    private Void accept() throws IOException {
        while (true) {
            Pair pair = new Pair(listener.accept());
            pairs.add(pair);
            threads.execute(pair::open);
        }
    }

    private final class Pair {
        private final Socket client;
        private final Socket server = new Socket();
        private volatile boolean swallowing;
        private volatile boolean doomed;

        Pair(Socket client) {
            this.client = client;
        }

        void open() {
            try {
                server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
                server.setTcpNoDelay(true);
                client.setTcpNoDelay(true);
                threads.execute(() -> pump(server, client, false));
                pump(client, server, true);
            } catch (IOException | RejectedExecutionException e) {
                close();
            }
        }

        private void pump(Socket from, Socket to, boolean requests) {
            byte[] buffer = new byte[65_536];
            try {
                for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                    flowing.await();
                    if (requests) {
                        Thread.sleep(delay.toMillis());
                        markIfDoomed(buffer, length);
                    } else if (doomed) {
                        break;
                    }
                    if (!swallowing) {
                        to.getOutputStream().write(buffer, 0, length);
                    }
                }
            } catch (IOException | InterruptedException ended) {
                // One side has gone, or the relay is closing.
            } finally {
                close();
            }
        }

        private void markIfDoomed(byte[] request, int length) {
            String text = doomedRequest.get();
            if (text != null
                    && new String(request, 0, length, StandardCharsets.ISO_8859_1).contains(text)
                    && doomedRequest.compareAndSet(text, null)) {
                doomed = true;
            }
        }

        void close() {
            try (client;
                    server) {
                pairs.remove(this);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
