package io.olc.bench.sizes;

import io.olc.bench.overhead.PlainProxy;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.Gateway;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;

/** A blocking call on a kept connection, which takes little of the CPU that it shares with the mock. */
final class Post {
    private static final int TIMEOUT_MILLIS = 60_000;

    private Post() {}

    /** Returns the answer's body. Fails unless its status is 200. */
    static InputStream send(URI url, String model, byte[] body) throws IOException {
        var call = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
        call.setReadTimeout(TIMEOUT_MILLIS);
        call.setRequestProperty("Authorization", Gateway.AUTHORIZATION);
        call.setRequestProperty("Content-Type", "application/json");
        call.setRequestProperty(PlainProxy.MODEL_HEADER, model);
        call.setDoOutput(true);
        call.setFixedLengthStreamingMode(body.length);
        try (var out = call.getOutputStream()) {
            out.write(body);
        }
        if (call.getResponseCode() != 200) {
            throw new BenchFailure(url + " answered " + call.getResponseCode() + ".");
        }
        return call.getInputStream();
    }
}
