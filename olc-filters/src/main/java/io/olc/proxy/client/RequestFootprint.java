package io.olc.proxy.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import java.util.ArrayDeque;
import java.util.Deque;

/** Works out how much memory the requests on one connection take, from what goes into its codec and what comes out. */
final class RequestFootprint {
    /** The objects that one header becomes. */
    private static final int BYTES_PER_HEADER = 200;

    private static final int LINE_END_BYTES = 2;

    /** The requests that have been decoded and have not ended, oldest first. */
    private final Deque<long[]> requests = new ArrayDeque<>(2);

    private long queuedBytes;
    private long largestHead;
    private long undecodedBytes;
    private long undecodedLines;
    private int readBytes;
    private boolean chunked;

    /** Whether a read has come that completed nothing, so that what is left is not just the framing of chunks. */
    private boolean beganSinceLast;

    void beginRead(int bytes) {
        readBytes = bytes;
        undecodedBytes += bytes;
        beganSinceLast = true;
    }

    /** @param read what went into the codec, up to {@code end} */
    void endRead(ByteBuf read, int end) {
        int tail = (int) Math.min(undecodedBytes, readBytes);
        if (tail > 0) {
            undecodedLines += read.slice(end - tail, tail)
                    .toString(ISO_8859_1)
                    .chars()
                    .filter(c -> c == '\n')
                    .count();
        }
    }

    void decoded(HttpRequest head) {
        chunked = HttpUtil.isTransferEncodingChunked(head);
        int lines = head.headers().size();
        long text = head.decoderResult() instanceof HttpMessageDecoderResult sizes ? sizes.totalSize() : undecodedBytes;
        consumed(text + (long) LINE_END_BYTES * (lines + 2));
        long bytes = weight(text, lines);
        largestHead = Math.max(largestHead, bytes);
        queuedBytes += requests.isEmpty() ? 0 : bytes;
        requests.add(new long[] {bytes});
    }

    void decoded(HttpContent content) {
        int bytes = content.content().readableBytes();
        consumed(bytes + (chunked ? Integer.toHexString(bytes).length() + 2L * LINE_END_BYTES : 0));
        if (requests.size() > 1) {
            requests.getLast()[0] += bytes;
            queuedBytes += bytes;
        }
    }

    /** What is left can only have come with this read. Chunks that have extensions make it a little too much. */
    private void consumed(long bytes) {
        undecodedBytes = Math.max(0, Math.min(undecodedBytes - bytes, readBytes));
        undecodedLines = 0;
        beganSinceLast = false;
    }

    void requestEnded() {
        requests.poll();
        queuedBytes -= requests.isEmpty() ? 0 : requests.getFirst()[0];
    }

    /** The codec keeps a buffer for as long a line as it has seen. */
    long largestHead() {
        return largestHead;
    }

    /** All but the request that is being served. */
    long behindCurrent() {
        return queuedBytes + weight(undecodedBytes, undecodedLines);
    }

    boolean inUnfinishedHead() {
        return requests.isEmpty() && undecodedBytes > 0 && beganSinceLast;
    }

    /** Text is in the codec's buffer, and again in strings. */
    private static long weight(long textBytes, long lines) {
        return 2 * textBytes + BYTES_PER_HEADER * lines;
    }
}
