package io.olc.bench.abuse;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;

/** Connections that send what they are given and then stay open, until there are too many for this process. */
final class Sockets implements AutoCloseable {
    private static final int MAX_OPEN = 12_000;
    private static final int STATUS_END = "HTTP/1.1 200".length();
    private static final int PATIENCE_MILLIS = 60_000;

    private final URI server;
    private final Deque<Socket> open = new ArrayDeque<>();
    private final Map<String, Integer> outcomes = new TreeMap<>();

    Sockets(URI server) {
        this.server = server;
    }

    void send(int connections, IntFunction<byte[]> bytes) throws IOException {
        for (int i = 0; i < connections; i++) {
            if (open.size() == MAX_OPEN) {
                finish(open.remove(), 1);
            }
            Socket socket = new Socket(server.getHost(), server.getPort());
            // So that tens of thousands of closed ones do not use up the ports.
            socket.setSoLinger(true, 0);
            open.add(socket);
            try {
                socket.getOutputStream().write(bytes.apply(i));
            } catch (SocketException closedOnUs) {
                // Its outcome is read later.
            }
        }
    }

    /** How many got each status, were closed without one, or were still open. */
    Map<String, Integer> outcomes(boolean awaitAnswers) throws IOException {
        while (!open.isEmpty()) {
            finish(open.remove(), awaitAnswers ? PATIENCE_MILLIS : 1);
        }
        return outcomes;
    }

    private void finish(Socket socket, int waitMillis) throws IOException {
        String outcome;
        try (socket) {
            socket.setSoTimeout(waitMillis);
            String start = new String(socket.getInputStream().readNBytes(STATUS_END), US_ASCII);
            outcome = start.length() == STATUS_END ? start.substring(STATUS_END - 3) : "closed";
        } catch (SocketTimeoutException silent) {
            outcome = "held";
        } catch (SocketException reset) {
            outcome = "closed";
        }
        outcomes.merge(outcome, 1, Integer::sum);
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : open) {
            socket.close();
        }
    }
}
