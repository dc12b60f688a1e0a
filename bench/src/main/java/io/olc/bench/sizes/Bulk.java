package io.olc.bench.sizes;

import io.olc.bench.overhead.Proxy;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** One large call, to be sent again and again. */
final class Bulk {
    final Shape shape;
    final int bytes;
    private final byte[] body;

    Bulk(Shape shape, int bytes) {
        this.shape = shape;
        this.bytes = bytes;
        this.body = shape.body(bytes);
    }

    String size() {
        return bytes < 1_000_000 ? bytes / 1000 + " KB" : bytes / 1_000_000 + " MB";
    }

    /** Sends one call after another, at least one, and returns the proxy's CPU µs for each MB of request and reply. */
    double sendWhile(Proxy proxy, BooleanSupplier more) throws IOException {
        Duration before = proxy.process().cpuTime();
        long carried = 0;
        do {
            try (InputStream reply = Post.send(proxy.url().resolve(shape.path()), Shape.MODEL, body)) {
                carried += body.length + reply.transferTo(OutputStream.nullOutputStream());
            }
        } while (more.getAsBoolean());
        return proxy.process().cpuTime().minus(before).toNanos() * 1e3 / carried;
    }

    double sendFor(Proxy proxy, long millis) throws IOException {
        long start = System.nanoTime();
        return sendWhile(proxy, () -> System.nanoTime() - start < millis * 1_000_000);
    }
}
