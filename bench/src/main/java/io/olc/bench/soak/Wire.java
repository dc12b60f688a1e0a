package io.olc.bench.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An HTTP connection on which the caller chooses when each byte is written and read. */
final class Wire implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 60_000;
    /** Small, so that the gateway soon feels a reader that stops. */
    private static final int RECEIVE_BYTES = 8192;

    private final EmbeddedChannel decoder = new EmbeddedChannel(new HttpResponseDecoder());
    private final byte[] buffer = new byte[RECEIVE_BYTES];
    private final Socket socket = new Socket();
    private final StringBuilder body = new StringBuilder();
    private @Nullable HttpResponse head;
    private boolean ended;

    Wire(URI server) throws IOException {
        socket.setReceiveBufferSize(RECEIVE_BYTES);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.connect(new InetSocketAddress(server.getHost(), server.getPort()), TIMEOUT_MILLIS);
    }

    /** Forgets the last answer. */
    void begin(String requestHead) throws IOException {
        head = null;
        ended = false;
        body.setLength(0);
        write(requestHead.getBytes(UTF_8));
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    HttpResponse readHead() throws IOException {
        while (head == null) {
            read();
        }
        return head;
    }

    /** Reads until the body has so many characters, or ends. */
    void readBody(int characters) throws IOException {
        while (!ended && body.length() < characters) {
            read();
        }
    }

    String readAll() throws IOException {
        readBody(Integer.MAX_VALUE);
        return body.toString();
    }

    boolean reusable() {
        return ended && head != null && head.status().code() == 200 && HttpUtil.isKeepAlive(head);
    }

    /** Makes closing send a reset. */
    void dropOnClose() throws IOException {
        socket.setSoLinger(true, 0);
    }

    private void read() throws IOException {
        int length = socket.getInputStream().read(buffer);
        if (length < 0) {
            throw new EOFException("the gateway closed the connection");
        }
        decoder.writeInbound(Unpooled.wrappedBuffer(Arrays.copyOf(buffer, length)));
        for (Object part = decoder.readInbound(); part != null; part = decoder.readInbound()) {
            if (part instanceof HttpResponse response) {
                head = response;
            }
            if (part instanceof HttpContent content) {
                body.append(content.content().toString(UTF_8));
                ended = content instanceof LastHttpContent;
            }
            ReferenceCountUtil.release(part);
        }
    }

    @Override
    public void close() throws IOException {
        decoder.finishAndReleaseAll();
        socket.close();
    }
}
