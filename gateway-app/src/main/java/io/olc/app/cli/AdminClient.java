package io.olc.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.app.admin.AdminJson;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** How a command reaches a running gateway. */
final class AdminClient {
    private static final String DEFAULT_URL = "http://127.0.0.1:9090";

    @Option(
            names = "--admin",
            paramLabel = "URL",
            description = "The gateway's admin port. Default: " + DEFAULT_URL + ".")
    private @Nullable String url;

    @Option(
            names = "--token",
            paramLabel = "TOKEN",
            description = "Its admin.token. Default: the variable OLC_ADMIN_TOKEN.")
    private @Nullable String token;

    boolean given() {
        return url != null || token != null;
    }

    <T> T get(String path, Map<String, String> query, Class<T> type) throws InterruptedException {
        return send(request(target(path, query)).build(), type);
    }

    <T> T delete(String target, Class<T> type) throws InterruptedException {
        return send(request(target).DELETE().build(), type);
    }

    static String target(String path, Map<String, String> query) {
        return query.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
                .collect(Collectors.joining("&", path + "?", ""));
    }

    <T> T post(String path, Object body, Class<T> type) throws InterruptedException {
        return send(
                request(path)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(AdminJson.MAPPER.writeValueAsBytes(body)))
                        .build(),
                type);
    }

    private String base() {
        return Objects.requireNonNullElse(url, DEFAULT_URL).replaceFirst("/$", "");
    }

    private HttpRequest.Builder request(String target) {
        HttpRequest.Builder request;
        try {
            request = HttpRequest.newBuilder(URI.create(base() + target)).timeout(Duration.ofMinutes(1));
        } catch (IllegalArgumentException e) {
            throw new CommandException("--admin must be a URL such as " + DEFAULT_URL + ".");
        }
        String bearer = Objects.requireNonNullElse(token, System.getenv().getOrDefault("OLC_ADMIN_TOKEN", ""))
                .strip();
        if (!bearer.matches("[!-~]*")) {
            throw new CommandException("The token must be printable ASCII, without spaces.");
        }
        return bearer.isEmpty() ? request : request.header("Authorization", "Bearer " + bearer);
    }

    private <T> T send(HttpRequest request, Class<T> type) throws InterruptedException {
        HttpResponse<byte[]> response;
        try {
            response = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(Duration.ofSeconds(5))
                    .build()
                    .send(request, HttpResponse.BodyHandlers.ofByteArray());
        } catch (ConnectException | HttpConnectTimeoutException e) {
            throw new CommandException("Cannot connect to " + base() + ". Name the gateway's admin port with --admin.");
        } catch (IOException e) {
            throw new CommandException(base() + " did not answer, and may or may not have acted: " + e.getMessage());
        }
        String unexpected =
                base() + " does not answer as a gateway's admin port does (status " + response.statusCode() + ").";
        try {
            if (response.statusCode() == 200) {
                return AdminJson.MAPPER.readValue(response.body(), type);
            }
            if (response.statusCode() == 401) {
                throw new CommandException(
                        "The admin token is missing or wrong. Give it with --token or OLC_ADMIN_TOKEN.");
            }
            JsonNode error = AdminJson.MAPPER.readTree(response.body()).path("error");
            String message = error.path("message").asString("");
            // The port for calls says more than a message.
            boolean otherPort = response.statusCode() == 404 && error.size() > 1;
            throw new CommandException(message.isEmpty() || otherPort ? unexpected : TextTable.printable(message));
        } catch (JacksonException e) {
            throw new CommandException(unexpected);
        }
    }
}
