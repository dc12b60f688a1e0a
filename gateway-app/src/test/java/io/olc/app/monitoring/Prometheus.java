package io.olc.app.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** A real Prometheus on loopback, which scrapes one target as the job {@code olc}. */
final class Prometheus implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("\"Listening on\".* address=(\\S+)");

    private final Process process;
    private final Path log;

    Prometheus(Path directory, URI target) throws IOException {
        Path config = Files.writeString(directory.resolve("prometheus.yaml"), """
                scrape_configs:
                  - {job_name: olc, scrape_interval: 500ms, static_configs: [{targets: ["%s"]}]}
                """.formatted(target.getAuthority()));
        log = directory.resolve("prometheus.log");
        process = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + config,
                        "--storage.tsdb.path=" + directory.resolve("data"),
                        "--web.listen-address=127.0.0.1:0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** The series that the query gives now. An invalid query fails the test. */
    JsonNode query(String query) throws IOException {
        Rig.eventually(
                () -> assertThat(log).content().containsPattern(LISTENING).contains("Server is ready"));
        String address = LISTENING
                .matcher(Files.readString(log))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        try (RawClient client = new RawClient(URI.create("http://" + address))) {
            Response response = client.write(Request.get("/api/v1/query?query=" + URLEncoder.encode(query, UTF_8)))
                    .response();
            assertThat(response.status()).as("%s: %s", query, response.body()).isEqualTo(200);
            return response.json().at("/data/result");
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
