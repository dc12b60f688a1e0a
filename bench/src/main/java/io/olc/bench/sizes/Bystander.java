package io.olc.bench.sizes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.TokenTotals;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;

/** A stream that shares its proxy's one event loop with large calls. */
final class Bystander {
    static final String MODEL = "bystander";
    static final int EVENTS_PER_SECOND = 200;

    private Bystander() {}

    /** Starts a stream of one second, which yields the longest wait between two of its events, in ms. */
    static CompletableFuture<Double> largestGap(Proxy proxy) throws IOException {
        String body = ChatBody.STREAMED.json(MODEL, new TokenTotals(ChatBody.LEAST_INPUT_TOKENS, EVENTS_PER_SECOND));
        var events = new BufferedReader(new InputStreamReader(
                Post.send(proxy.url().resolve(ChatBody.PATH), MODEL, body.getBytes(UTF_8)), UTF_8));
        return CompletableFuture.supplyAsync(() -> {
            try (events) {
                long largest = 0;
                for (long last = System.nanoTime(); events.readLine() != null; ) {
                    long now = System.nanoTime();
                    largest = Math.max(largest, now - last);
                    last = now;
                }
                return largest / 1e6;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
