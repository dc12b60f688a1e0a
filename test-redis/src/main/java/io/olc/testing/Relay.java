package io.olc.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A TCP relay between two loopback ports that fails in the ways a network does. */
public final class Relay implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Pair> pairs = ConcurrentHashMap.newKeySet();
    private final AtomicReference<String> doomedRequest = new AtomicReference<>();
    private final ServerSocket listener;
    private final int target;
    private volatile CountDownLatch flowing = new CountDownLatch(0);
    private volatile CountDownLatch replying = new CountDownLatch(0);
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

    /** Lets requests through, and holds their replies until {@link #resume()}. */
    public void holdReplies() {
        if (replying.getCount() == 0) {
            replying = new CountDownLatch(1);
        }
    }

    /** Closes today's connections, with whatever is held on them. */
    public void cut() {
        pairs.forEach(Pair::close);
    }

    /** Ends a stall, a delay or a hold. */
    public void resume() {
        delay = Duration.ZERO;
        flowing.countDown();
        replying.countDown();
    }

    /** Leaves today's connections half open for good. New ones work. */
    public void swallow() {
        pairs.forEach(pair -> pair.swallowing = true);
    }

    /** Makes each request arrive this much later, as distance does: one does not hold up the next. */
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

    private static final class Piece {
        static final Piece END = new Piece(new byte[0], 0);

        final byte[] bytes;
        final long dueNanos;

        Piece(byte[] bytes, long dueNanos) {
            this.bytes = bytes;
            this.dueNanos = dueNanos;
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
            BlockingQueue<Piece> onTheWay = new ArrayBlockingQueue<>(1024);
            byte[] buffer = new byte[65_536];
            try {
                threads.execute(() -> deliver(onTheWay, to, requests));
                for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                    long due = System.nanoTime() + (requests ? delay.toNanos() : 0);
                    onTheWay.put(new Piece(Arrays.copyOf(buffer, length), due));
                }
            } catch (IOException | InterruptedException | RejectedExecutionException ended) {
                // One side has gone, or the relay is closing.
            } finally {
                if (!onTheWay.offer(Piece.END)) {
                    close();
                }
            }
        }

        private void deliver(BlockingQueue<Piece> onTheWay, Socket to, boolean requests) {
            try {
                for (Piece piece; (piece = onTheWay.take()) != Piece.END; ) {
                    flowing.await();
                    if (requests) {
                        TimeUnit.NANOSECONDS.sleep(piece.dueNanos - System.nanoTime());
                        markIfDoomed(piece.bytes);
                    } else if (doomed) {
                        break;
                    } else {
                        replying.await();
                    }
                    if (!swallowing) {
                        to.getOutputStream().write(piece.bytes);
                    }
                }
            } catch (IOException | InterruptedException ended) {
                // As above.
            } finally {
                close();
            }
        }

        private void markIfDoomed(byte[] request) {
            String text = doomedRequest.get();
            if (text != null
                    && new String(request, StandardCharsets.ISO_8859_1).contains(text)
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
