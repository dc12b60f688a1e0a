package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** Probes and scrapes; never load. */
public final class Http {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private Http() {}

    public static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        var response =
                CLIENT.send(request.timeout(Duration.ofSeconds(30)).build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException(response.uri() + " answered " + response.statusCode() + ": " + response.body());
        }
        return response;
    }

    static boolean isOk(URI address) throws InterruptedException {
        try {
            send(HttpRequest.newBuilder(address));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
