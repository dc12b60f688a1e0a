package io.olc.app.cli;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.server.GatewayServer;
import io.olc.app.server.RouteCheck;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;

/** The run from which {@code bin/olc} and the image learn which classes to archive. */
@Command(
        name = "rehearse",
        hidden = true,
        description = "Checks a file, serves a few calls to a simulated backend on loopback, and exits.")
final class RehearseCommand implements Callable<Integer> {
    private static final String ANY_PORT = "127.0.0.1:0";
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Override
    public Integer call() throws IOException {
        try (Foreground foreground = new Foreground()) {
            Path scratch = foreground.scratchDirectory();
            MockServer backend =
                    foreground.keep(MockServer.start(MockSettings.defaults().withInstant()));
            Path file = Files.write(scratch.resolve("olc.yaml"), new BuiltInFile("demo", "demo.yaml").read());
            Files.write(file, new BuiltInFile("rehearsal", "rehearsal.yaml").read(), StandardOpenOption.APPEND);
            ConfigSource source = ConfigSource.at(file.toString());
            ConfigReader reader = new ConfigReader(Map.of(
                    "LISTEN",
                    ANY_PORT,
                    "ADMIN_LISTEN",
                    ANY_PORT,
                    "UPSTREAM",
                    backend.url().toString(),
                    "SCRATCH",
                    scratch.toString()));
            RouteCheck.run(reader.read(source));
            GatewayServer gateway = foreground.keep(GatewayServer.start(source, reader));

            HttpClient client =
                    HttpClient.newConnection().headers(headers -> headers.set("Authorization", "Bearer sk-chat"));
            expectOk(client.get().uri(gateway.adminUrl() + "/health/readiness"));
            expectOk(chat(client, gateway.url().toString(), true));
            expectOk(chat(client, gateway.url() + "/llama", false));
            expectOk(client.get().uri(gateway.adminUrl() + "/metrics"));
        }
        return 0;
    }

    private static HttpClient.ResponseReceiver<?> chat(HttpClient client, String base, boolean stream) {
        String body = """
                {"model": "llama-3-8b", "stream": %s, "max_tokens": 4, "messages": [{"role": "user", "content": "Hi"}]}
                """.formatted(stream);
        return client.post().uri(base + "/v1/chat/completions").send(ByteBufFlux.fromString(Mono.just(body)));
    }

    private static void expectOk(HttpClient.ResponseReceiver<?> call) {
        call.response((response, body) -> response.status().code() == 200
                        ? body.then()
                        : Mono.error(new CommandException(response.uri() + " answered " + response.status())))
                .blockLast(PATIENCE);
    }
}
