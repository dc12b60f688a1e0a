package io.olc.app.identity;

import static io.olc.app.rig.Request.chat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(90)
class SecretCommandsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String POOL = "pools: {main: {endpoints: 'http://vllm:8000'}}\n";

    private final ScriptedBackend server = rig.backend();
    private final String url = server.url().toString().replace("//", "//me:hunter%32@") + "/olc.yaml?token=hunter2";

    @TempDir
    private Path directory;

    private static String olc(int exit, String... arguments) {
        var output = new StringWriter();
        var writer = new PrintWriter(output);
        assertThat(Olc.commandLine().setOut(writer).setErr(writer).execute(arguments))
                .as(output.toString())
                .isEqualTo(exit);
        assertThat(output.toString()).doesNotContain("hunter", "\tat ");
        return output.toString().strip();
    }

    private Process process(String secretKey, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xlog:class+load:file=classes:none:filecount=0",
                "-cp",
                System.getProperty("java.class.path"),
                Olc.class.getName()));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectError(directory.resolve("log").toFile());
        builder.environment().put("OLC_SECRET_KEY", secretKey);
        Process process = builder.start();
        rig.closing(() -> process.destroyForcibly().waitFor());
        return process;
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    private void serve(String yaml) {
        String tag = "\"" + yaml.hashCode() + "\"";
        server.always(call -> {
            if (tag.equals(call.headers().get("If-None-Match"))) {
                call.write("HTTP/1.1 304 Not Modified\r\n\r\n");
            } else {
                call.answer(200, yaml, "ETag: " + tag);
            }
        });
    }

    private static String answer(String address, Request request) {
        try (RawClient client = new RawClient(URI.create(address))) {
            return client.write(request).response().body();
        }
    }

    @Test
    void aGatewayFollowsAUrlWithAnEncryptedValueThroughAnOutage() throws IOException {
        String secretKey = olc(0, "encrypt", "--new-key");
        Process encrypt = process(secretKey, "encrypt");
        try (var input = encrypt.getOutputStream()) {
            input.write("sk-backend\n".getBytes(UTF_8));
        }
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        String file =
                """
                listen: 127.0.0.1:0
                admin: {listen: "127.0.0.1:0"}
                usage-log: off
                pools: {main: {endpoints: ['%s'], models: [m], api-key: '%s'}}
                """.formatted(backend.url(), new String(encrypt.getInputStream().readAllBytes(), UTF_8).strip());
        serve(file);
        process(secretKey, "serve", "--config", url);
        Pattern listening = Pattern.compile("Listening on (\\S+), admin on (\\S+),");
        Rig.eventually(() -> assertThat(log()).containsPattern(listening));
        MatchResult at = listening.matcher(log()).results().findFirst().orElseThrow();

        assertThat(answer(at.group(1), chat())).contains("choices");
        assertThat(backend.next().headers().get("Authorization")).isEqualTo("Bearer sk-backend");
        Rig.eventually(
                () -> assertThat(server.calls()).anyMatch(call -> call.headers().contains("If-None-Match")));

        serve(file + "rules: [{name: closed, admission: deny}]");
        Rig.eventually(() -> assertThat(answer(at.group(1), chat())).contains("access_denied"));

        server.always(call -> call.answer(503, "{}"));
        Rig.eventually(
                () -> assertThat(answer(at.group(2), Request.get("/metrics"))).contains("\nolc_config_valid 0"));
        assertThat(answer(at.group(1), chat())).contains("access_denied");
        assertThat(log()).contains("/olc.yaml: answered 503").doesNotContain("hunter", "sk-backend", secretKey);
        assertThat(Files.readAllLines(directory.resolve("classes")))
                .anyMatch(line -> line.startsWith("io.olc.tenant.Tenants"))
                .noneMatch(line -> line.startsWith("com.nimbusds"));
    }

    @Test
    void checkFetchesOnceAndShowsNoCredential() {
        serve(POOL);
        assertThat(olc(0, "check", url)).startsWith(server.url() + "/olc.yaml is valid");
        assertThat(server.calls()).singleElement().satisfies(call -> {
            assertThat(call.target()).isEqualTo("/olc.yaml?token=hunter2");
            assertThat(call.headers().get("Authorization")).isEqualTo("Basic bWU6aHVudGVyMg==");
        });
    }

    @Test
    void checkSaysWhyAUrlFails() {
        server.always(call -> call.answer(302, "", "Location: /elsewhere"));
        assertThat(olc(1, "check", url)).contains("redirects are not followed");
        serve("#".repeat((8 << 20) + 1));
        assertThat(olc(1, "check", url)).contains("limit of 8 MiB");
        server.always(call -> call.begin("text/yaml").chunk(POOL).drop());
        assertThat(olc(1, "check", url)).contains("broke off");
        assertThat(olc(1, "check", rig.unreachable() + "/?hunter2")).contains("cannot be reached");
        assertThat(olc(1, "check", url.replace("%32", " 2"))).contains("malformed");
        assertThat(olc(1, "check", url.replace("http", "ftp"))).contains("must start with");
    }

    @Test
    void checkReadsTheKeysFileToo() throws IOException {
        Path keys = directory.resolve("keys.yaml");
        String file = Files.writeString(directory.resolve("olc.yaml"), POOL + "keys-file: " + keys)
                .toString();
        assertThat(olc(1, "check", file)).contains("keys.yaml: no such file");
        assertThat(olc(0, "check", "--no-secrets", file)).contains("is valid");

        Files.writeString(keys, "- {id: a, tenant: t, sha256: hunter2}\n- {id: b}");
        assertThat(olc(1, "check", file)).contains("keys.yaml:1:", "keys.yaml:2:");
    }
}
