package io.olc.app.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpObjectDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/** A blocking socket that writes any bytes, and reads HTTP messages no further than it is asked to. */
final class HttpSocket {
    private final Socket socket;
    private final EmbeddedChannel decoder;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final byte[] buffer = new byte[64 * 1024];
    private boolean whole;

    HttpSocket(Socket socket, HttpObjectDecoder decoding) {
        this.socket = socket;
        Io.run(() -> socket.setTcpNoDelay(true));
        decoder = new EmbeddedChannel(decoding);
        // Heap buffers from this allocator are not tracked, so any leak that is reported is the gateway's.
        decoder.config().setAllocator(new UnpooledByteBufAllocator(false, true));
    }

    static String chunk(String text) {
        return Integer.toHexString(text.getBytes(UTF_8).length) + "\r\n" + text + "\r\n";
    }

    void write(String text) {
        Io.run(() -> socket.getOutputStream().write(text.getBytes(UTF_8)));
    }

    /** Begins the next message; null if the connection has closed. */
    @Nullable
    HttpMessage readHead() {
        body.reset();
        whole = false;
        return (HttpMessage) next();
    }

    /** False once the body has ended or the connection has closed. */
    boolean readMore() {
        if (whole || !(next() instanceof HttpContent content)) {
            return false;
        }
        body.writeBytes(ByteBufUtil.getBytes(content.content()));
        whole = content instanceof LastHttpContent;
        content.release();
        return true;
    }

    /** False if the connection closed first. */
    boolean readToEnd() {
        boolean more = true;
        while (more) {
            more = readMore();
        }
        return whole;
    }

    String body() {
        return body.toString(UTF_8);
    }

    private @Nullable HttpObject next() {
        while (decoder.inboundMessages().isEmpty() && decoder.isOpen()) {
            int size = read();
            if (size < 0) {
                decoder.finish();
            } else {
                decoder.writeInbound(Unpooled.copiedBuffer(buffer, 0, size));
            }
        }
        HttpObject next = decoder.readInbound();
        if (next != null && next.decoderResult().isFailure()) {
            throw new AssertionError("Not HTTP", next.decoderResult().cause());
        }
        return next;
    }

    private int read() {
        try {
            return socket.getInputStream().read(buffer);
        } catch (SocketTimeoutException e) {
            throw new UncheckedIOException("Nothing came after: " + body(), e);
        } catch (IOException reset) {
            return -1;
        }
    }

    void close() {
        Io.run(socket::close);
    }
}
