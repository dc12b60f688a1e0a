package io.olc.bench.sessions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.Arrays;

/** A blocking HTTP connection. A full client would take a large share of the CPUs that are being measured. */
public final class Connection implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final int MAX_ANSWER_BYTES = 1 << 20;

    private final EmbeddedChannel decoder =
            new EmbeddedChannel(new HttpResponseDecoder(), new HttpObjectAggregator(MAX_ANSWER_BYTES));
    private final byte[] buffer = new byte[8192];
    private final Socket socket;

    public Connection(URI server) throws IOException {
        socket = new Socket(server.getHost(), server.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
    }

    public static byte[] chat(String session, String body) {
        return String.join(
                        "\r\n",
                        "POST " + ChatBody.PATH + " HTTP/1.1",
                        "Host: localhost",
                        "Authorization: " + Gateway.AUTHORIZATION,
                        "X-Session-Id: " + session,
                        // For the peers that read no body.
                        "X-Model: calls",
                        "Content-Type: application/json",
                        "Content-Length: " + body.getBytes(UTF_8).length,
                        "",
                        body)
                .getBytes(UTF_8);
    }

    /** Reads the whole answer, and returns its status. */
    int send(byte[] request) throws IOException {
        FullHttpResponse response = exchange(request);
        response.release();
        return response.status().code();
    }

    /** Returns the answer's body, and fails unless its status is 200. */
    public String answer(byte[] request) throws IOException {
        FullHttpResponse response = exchange(request);
        String body = response.content().toString(UTF_8);
        response.release();
        if (response.status().code() != 200) {
            throw new IOException("answered " + response.status() + ": " + body);
        }
        return body;
    }

    private FullHttpResponse exchange(byte[] request) throws IOException {
        socket.getOutputStream().write(request);
        while (decoder.inboundMessages().isEmpty()) {
            int length = socket.getInputStream().read(buffer);
            if (length < 0) {
                throw new EOFException("the server closed the connection");
            }
            decoder.writeInbound(Unpooled.wrappedBuffer(Arrays.copyOf(buffer, length)));
        }
        return decoder.readInbound();
    }

    @Override
    public void close() throws IOException {
        decoder.finishAndReleaseAll();
        socket.close();
    }
}
