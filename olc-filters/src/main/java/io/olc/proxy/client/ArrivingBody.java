package io.olc.proxy.client;

import io.netty.channel.Channel;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * A body that is read only as fast as its pieces are asked for, by one reader after another. They are copies, so no ending
 * can leak one, and the server discards what is unread once it has answered.
 */
final class ArrivingBody extends BaseSubscriber<DataBuffer> {
    private static final int FRAGMENTS_AHEAD = 16;

    /** The server's codec makes fragments of at most 8 KiB. */
    static final int BYTES_AHEAD = FRAGMENTS_AHEAD * 8192;

    private final Channel channel;
    private final List<byte[]> fragments = new ArrayList<>();
    private @Nullable MonoSink<byte[]> reader;
    private @Nullable Throwable error;
    private boolean complete;
    private long takenBytes;

    ArrivingBody(Channel channel) {
        this.channel = channel;
    }

    /** All that has come since the last piece, on the channel's loop. Empty at the end. */
    Mono<byte[]> next() {
        return Mono.create(sink -> change(() -> {
            reader = sink;
            ConnectionGuard.holdUploadBack(channel, false);
        }));
    }

    /** Until the body ends, or so much of it has been taken. */
    Flux<byte[]> until(long bytes) {
        return next().repeat(() -> takenBytes < bytes && !exhausted());
    }

    boolean exhausted() {
        return complete && fragments.isEmpty();
    }

    long takenBytes() {
        return takenBytes;
    }

    boolean waitsForCaller() {
        return reader != null;
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(FRAGMENTS_AHEAD);
    }

    @Override
    protected void hookOnNext(DataBuffer fragment) {
        byte[] copy = new byte[fragment.readableByteCount()];
        DataBufferUtils.release(fragment.read(copy));
        change(() -> fragments.add(copy));
    }

    @Override
    protected void hookOnComplete() {
        change(() -> complete = true);
    }

    @Override
    protected void hookOnError(Throwable cause) {
        change(() -> error = cause);
    }

    /** The reader is told in a later task, so that the fragments of one read make one piece. */
    private void change(Runnable step) {
        channel.eventLoop().execute(() -> {
            step.run();
            channel.eventLoop().execute(this::tellReader);
        });
    }

    private void tellReader() {
        MonoSink<byte[]> waiting = reader;
        if (waiting == null || (fragments.isEmpty() && error == null && !complete)) {
            return;
        }
        reader = null;
        if (error != null) {
            waiting.error(error);
        } else if (fragments.isEmpty()) {
            waiting.success();
        } else {
            ConnectionGuard.holdUploadBack(channel, true);
            waiting.success(take());
        }
    }

    private byte[] take() {
        ByteBuffer piece = ByteBuffer.allocate(
                fragments.stream().mapToInt(bytes -> bytes.length).sum());
        fragments.forEach(piece::put);
        takenBytes += piece.capacity();
        request(fragments.size());
        fragments.clear();
        return piece.array();
    }
}
