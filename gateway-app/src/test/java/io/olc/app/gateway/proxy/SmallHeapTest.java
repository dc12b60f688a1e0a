package io.olc.app.gateway.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.OlcProcess;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** In 128 MiB, input is served or refused with its cause, and the gateway goes on. */
class SmallHeapTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static Response send(String url, Request request) {
        try (RawClient client = new RawClient(URI.create(url))) {
            return client.write(request).response();
        }
    }

    private static Request turn(String session, int emptyBlocks) {
        String body = "{\"model\": \"m\", \"messages\": [{\"content\": [" + "{},".repeat(emptyBlocks) + "{}]}]}";
        return Request.chat().withBody(body).header("X-Session-Id", session);
    }

    @Test
    void largeInputNeverFillsTheHeap(@TempDir Path directory) throws IOException {
        ScriptedBackend backend = rig.backend();
        backend.always(
                call -> call.answer(
                        200,
                        "{\"choices\": [{\"message\": {\"role\": \"assistant\", \"content\": \"a\"}, \"finish_reason\": \"stop\"}]}"));
        String yaml = """
                listen: 127.0.0.1:0
                admin: {listen: "127.0.0.1:0"}
                pools: {p: {endpoints: "%s", models: m}}
                sessions: {history: {max-size: 16MiB}}
                """.formatted(backend.url());
        Path file = Files.writeString(directory.resolve("olc.yaml"), yaml);
        try (OlcProcess gateway = new OlcProcess(directory, List.of("serve", "--config", "olc.yaml"))) {
            MatchResult urls = gateway.awaitPrinted("Listening on (\\S+), admin on (\\S+),");
            String calls = urls.group(1);

            assertThat(send(calls, turn("fits", 2_000_000)).status()).isEqualTo(200);
            Response tooLarge = send(calls, turn("never-fits", 4_000_000));
            assertThat(tooLarge.status()).isEqualTo(413);
            assertThat(tooLarge.body()).contains("larger heap");

            String padding = "a".repeat(60_000);
            assertThat(send(calls, Request.get("/v1/models?q=" + padding)).status())
                    .isEqualTo(200);
            assertThat(send(urls.group(2), Request.get("/metrics").header("Cookie", padding))
                            .body())
                    .contains("olc_log_lines_dropped_total 0", "olc_usage_log_failing 0");

            Files.writeString(file, yaml + "x: [\n" + "a,\n".repeat(2_500_000) + "]");
            gateway.awaitPrinted("more than \\d+ values .* a larger heap");
            Files.writeString(file, yaml + "trusted-proxies: [\n" + "a b,\n".repeat(5000) + "]");
            gateway.awaitPrinted("only the first 1000 errors are shown");
            assertThat(gateway.printed()).doesNotContain("OutOfMemoryError");
        }
    }
}
