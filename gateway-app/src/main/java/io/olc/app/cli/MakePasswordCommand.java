package io.olc.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.concurrent.Callable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The chart's Job, which makes the password of the bundled Redis. */
@Command(
        name = "make-password",
        hidden = true,
        description = "From inside a pod, makes a Secret with a random password, unless it exists.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class MakePasswordCommand implements Callable<Integer> {
    private static final int RANDOM_BYTES = 24;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    @Option(names = "--secret", required = true, description = "The Secret's name.")
    private String secret;

    @Option(names = "--former", required = true, description = "A Secret whose password is kept, if it exists.")
    private String former;

    @Option(names = "--api", defaultValue = "https://kubernetes.default.svc", description = "The API server.")
    private String api;

    @Option(
            names = "--account",
            defaultValue = "/var/run/secrets/kubernetes.io/serviceaccount",
            description = "The directory with token, namespace and ca.crt.")
    private Path account;

    @Override
    public Integer call() throws InterruptedException {
        try {
            ObjectNode made = JsonMapper.shared()
                    .createObjectNode()
                    .put("apiVersion", "v1")
                    .put("kind", "Secret");
            made.putObject("metadata").put("name", secret);
            made.putObject("data").put("password", encodedPassword());
            // The API server lets only one of the same name be created, so the first password stays.
            send(
                    request("")
                            .header("Content-Type", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofString(made.toString())),
                    409);
            return 0;
        } catch (IOException e) {
            throw new CommandException("Cannot make the Secret " + secret + ": " + e
                    + ". Make one yourself, and name it in redis.existingSecret.");
        }
    }

    private String encodedPassword() throws IOException, InterruptedException {
        String kept = send(request("/" + former), 404).at("/data/password").asString("");
        byte[] random = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(random);
        return kept.isEmpty()
                ? Base64.getEncoder()
                        .encodeToString(HexFormat.of().formatHex(random).getBytes(UTF_8))
                : kept;
    }

    private HttpRequest.Builder request(String path) throws IOException {
        return HttpRequest.newBuilder(URI.create(api + "/api/v1/namespaces/" + read("namespace") + "/secrets" + path))
                .timeout(TIMEOUT)
                .header("Authorization", "Bearer " + read("token"));
    }

    private String read(String file) throws IOException {
        return Files.readString(account.resolve(file)).strip();
    }

    private JsonNode send(HttpRequest.Builder request, int harmlessStatus) throws IOException, InterruptedException {
        SslBundle trust = SslBundle.of(new PemSslStoreBundle(null, PemSslStoreDetails.forCertificate(read("ca.crt"))));
        HttpResponse<String> response = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(trust.createSslContext())
                .build()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() / 100 != 2 && response.statusCode() != harmlessStatus) {
            throw new IOException("the API server answered " + response.statusCode());
        }
        return JsonMapper.shared().readTree(response.body());
    }
}
