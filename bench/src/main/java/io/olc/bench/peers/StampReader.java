package io.olc.bench.peers;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.TokenTotals;
import io.olc.bench.sessions.Connection;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Holds streams open on the backend's own thread, and notes how long each event took to come. */
final class StampReader implements AutoCloseable {
    private static final int OPENING_AT_ONCE = 64;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int BUCKET_MICROS = 50;
    private static final int BUCKETS = 100_000;
    private static final byte[] REQUEST =
            Connection.chat("reader", ChatBody.STREAMED.json(StampingBackend.MODEL, new TokenTotals(184, 4_000)));

    /** The events that came in a while. */
    record Delays(Duration length, long events, double medianMillis, double p99Millis) {}

    private final StampingBackend backend;
    private final URI server;
    private final int streams;
    private final List<Channel> channels = new ArrayList<>();
    private final int[] delays = new int[BUCKETS];
    private int started;
    private int ended;
    private boolean closing;

    /** Starts to open them. */
    StampReader(StampingBackend backend, URI server, int streams) {
        this.backend = backend;
        this.server = server;
        this.streams = streams;
        backend.keepStreams();
        IntStream.range(0, OPENING_AT_ONCE).forEach(each -> backend.loop.execute(this::openOne));
    }

    /** Whether every stream got its first event in good time, and none has ended. */
    boolean awaitOpen() throws IOException, InterruptedException {
        Poll.until(PATIENCE, () -> backend.ask(() -> started == streams || ended > 0));
        return allOpen();
    }

    boolean allOpen() {
        return backend.ask(() -> started == streams && ended == 0);
    }

    Delays listen(Duration length) throws InterruptedException {
        long start = backend.ask(() -> {
            Arrays.fill(delays, 0);
            return System.nanoTime();
        });
        Thread.sleep(length.toMillis());
        int[] counts = new int[BUCKETS];
        long end = backend.ask(() -> {
            System.arraycopy(delays, 0, counts, 0, BUCKETS);
            return System.nanoTime();
        });
        long events = IntStream.of(counts).asLongStream().sum();
        return new Delays(
                Duration.ofNanos(end - start),
                events,
                millisAt(counts, events / 2),
                millisAt(counts, events * 99 / 100));
    }

    /** Lets each stream end as the backend ends it, so that the tokens can be compared. */
    @Override
    public void close() throws IOException {
        backend.ask(() -> closing = true);
        backend.endStreams();
        try {
            Poll.until(PATIENCE.multipliedBy(3), () -> backend.ask(() -> ended == channels.size()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        backend.loop.submit(() -> channels.forEach(Channel::close)).syncUninterruptibly();
    }

    private static double millisAt(int[] counts, long rank) {
        int bucket = 0;
        for (long seen = counts[0]; seen <= rank && bucket < BUCKETS - 1; seen += counts[bucket]) {
            bucket++;
        }
        return (bucket + 1) * BUCKET_MICROS / 1e3;
    }

    private void openOne() {
        if (closing || channels.size() == streams) {
            return;
        }
        channels.add(new Bootstrap()
                .group(backend.loop)
                .channel(EpollSocketChannel.class)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new HttpResponseDecoder(), new Listener());
                    }
                })
                .connect(server.getHost(), server.getPort())
                .channel());
    }

    private final class Listener extends SimpleChannelInboundHandler<HttpObject> {
        private static final long OUTSIDE = -1;

        private long stamp = OUTSIDE;
        private boolean begun;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(Unpooled.wrappedBuffer(REQUEST), context.voidPromise());
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
            if (message instanceof HttpContent piece) {
                scan(piece.content());
            }
            if (message instanceof LastHttpContent) {
                context.close();
            }
        }

        /** A stamp may begin in one piece and end in the next. */
        private void scan(ByteBuf piece) {
            for (int at = piece.readerIndex(); at < piece.writerIndex(); at++) {
                if (stamp == OUTSIDE) {
                    at = piece.indexOf(at, piece.writerIndex(), (byte) StampingBackend.STAMP_START);
                    if (at < 0) {
                        return;
                    }
                    stamp = 0;
                } else if (piece.getByte(at) == StampingBackend.STAMP_END) {
                    heard();
                } else {
                    stamp = 10 * stamp + (piece.getByte(at) - '0');
                }
            }
        }

        private void heard() {
            delays[(int) Math.min(BUCKETS - 1, (StampingBackend.micros() - stamp) / BUCKET_MICROS)]++;
            stamp = OUTSIDE;
            if (!begun) {
                begun = true;
                started++;
                openOne();
            }
        }

        @Override
        public void channelUnregistered(ChannelHandlerContext context) {
            ended++;
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable reset) {
            context.close();
        }
    }
}
