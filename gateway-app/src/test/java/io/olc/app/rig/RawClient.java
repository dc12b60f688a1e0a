package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** One connection to the gateway. It stalls whenever the test does not use it, and leaves when it is closed. */
public final class RawClient implements AutoCloseable {
    private final HttpSocket socket;
    private @Nullable HttpResponse head;

    public RawClient(URI server) {
        this(server, SocketFactory.getDefault());
    }

    public RawClient(URI server, SocketFactory sockets) {
        Socket plain = Io.get(sockets::createSocket);
        Io.run(() -> {
            // Fixed, so that the kernel does not take megabytes for a client that has stopped reading.
            plain.setReceiveBufferSize(128 * 1024);
            plain.setSoTimeout((int) Rig.PATIENCE.toMillis());
            plain.connect(new InetSocketAddress(Rig.LOOPBACK, server.getPort()));
        });
        socket = new HttpSocket(plain, new HttpResponseDecoder());
    }

    public RawClient write(Request request) {
        return write(request.head() + request.body());
    }

    public RawClient write(String bytes) {
        socket.write(bytes);
        return this;
    }

    /** An empty one ends the body. */
    public RawClient chunk(String text) {
        return write(HttpSocket.chunk(text));
    }

    /** Reads until the body so far has this text. */
    public RawClient readUntil(String text) {
        head();
        while (!socket.body().contains(text)) {
            assertThat(socket.readMore()).as("'%s' in: %s", text, socket.body()).isTrue();
        }
        return this;
    }

    /** Reads the rest of the response. The connection can then take another request. */
    public Response response() {
        HttpResponse read = head();
        head = null;
        boolean whole = socket.readToEnd();
        return new Response(read.status().code(), read.headers(), socket.body(), whole);
    }

    /** Waits for the gateway to close the connection, with no further response. */
    public void awaitClose() {
        assertThat(socket.readHead()).isNull();
    }

    private HttpResponse head() {
        if (head == null) {
            head = (HttpResponse) socket.readHead();
            assertThat(head).as("a response before the connection closed").isNotNull();
        }
        return head;
    }

    @Override
    public void close() {
        socket.close();
    }
}
