package io.olc.tenant;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntPredicate;
import javax.net.ssl.SSLException;
import org.springframework.core.NestedExceptionUtils;

/** Fetches or posts a document of bounded size in bounded time. It follows no redirect, and no failure quotes the URL. */
public final class Fetcher {
    private final HttpClient client;
    private final int maxBytes;
    private final Duration timeout;

    /** An answer of 200, or of 304 to a conditional request. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Document(boolean modified, HttpHeaders headers, byte[] body) {}

    public Fetcher(int maxBytes, Duration timeout) {
        this.client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(timeout.multipliedBy(2))
                .build();
        this.maxBytes = maxBytes;
        this.timeout = timeout;
    }

    /** Blocks. */
    public Document get(URI url, Map<String, String> headers) throws IOException {
        HttpRequest.Builder request = HttpRequest.newBuilder(url);
        headers.forEach(request::header);
        return send(request, status -> status == 200 || (status == 304 && headers.containsKey("If-None-Match")));
    }

    /** Blocks. */
    public void post(URI url, byte[] json) throws IOException {
        send(
                HttpRequest.newBuilder(url)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(json)),
                status -> status / 100 == 2);
    }

    private Document send(HttpRequest.Builder request, IntPredicate good) throws IOException {
        var body = new ByteArrayOutputStream();
        var pending = client.sendAsync(
                request.build(),
                BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(bytes -> {
                    body.writeBytes(bytes);
                    if (body.size() > maxBytes) {
                        throw new UncheckedIOException(new IOException("too large"));
                    }
                })));
        try {
            var response = pending.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            int status = response.statusCode();
            if (!good.test(status)) {
                throw new IOException("answered " + status + (status / 100 == 3 ? "; redirects are not followed" : ""));
            }
            return new Document(status == 200, response.headers(), body.toByteArray());
        } catch (TimeoutException e) {
            throw new IOException("gave no whole answer within " + timeout.toSeconds() + " s", e);
        } catch (ExecutionException e) {
            throw new IOException(
                    body.size() > maxBytes ? "is larger than the limit of " + (maxBytes >> 20) + " MiB" : reason(e), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("was not waited for", e);
        } finally {
            pending.cancel(true);
        }
    }

    private static String reason(ExecutionException failure) {
        if (failure.getCause() instanceof SSLException) {
            return "failed in TLS: "
                    + NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
        }
        return failure.getCause() instanceof ConnectException
                ? "cannot be reached: the name is unknown, or the connection was refused"
                : "broke off its answer, or does not speak HTTP";
    }
}
