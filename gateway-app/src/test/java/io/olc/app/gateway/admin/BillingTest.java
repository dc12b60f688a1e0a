package io.olc.app.gateway.admin;

import static io.olc.app.rig.Cli.ask;
import static io.olc.app.rig.Cli.olc;
import static io.olc.app.rig.Request.chat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BillingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    @TempDir
    private Path directory;

    private static long sum(JsonNode report, String column) {
        return report.findValues(column).stream().mapToLong(JsonNode::asLong).sum();
    }

    private static String record(String model) {
        return record(model, model);
    }

    private static String record(String model, String id) {
        return """
                {"time":"2030-01-31T23:30:00.000Z","request_id":"%s","tenant":"a","model":"%s","status":200,\
                "outcome":"completed","input_tokens":7,"cached_tokens":2,"output_tokens":3,"estimated":false}""".formatted(id, model);
    }

    @Test
    void aMonthEqualsTheBackendsCountersAndTheLog() throws IOException {
        MockServer quick = rig.mock(MockSettings.defaults().withModels("m").withInstant());
        MockServer slow = rig.mock(MockSettings.defaults().withModels("slow").withTokensPerSecond(20));
        TestGateway gateway = rig.ownGateway("""
                pools: {quick: {endpoints: ['%s'], models: [m]}, slow: {endpoints: ['%s'], models: [slow]}}
                tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}
                time-zone: Europe/Berlin
                """.formatted(quick.url(), slow.url()), beans -> {});
        for (int day = 1; day <= 31; day++) {
            String cap = "'max_tokens':" + day;
            assertThat(gateway.send(chat(cap).key("sk-a")).status()).isEqualTo(200);
            assertThat(gateway.send(Request.stream(cap).key("sk-b")).status()).isEqualTo(200);
            if (day % 10 == 0) {
                gateway.open(Request.stream("'max_tokens':500").model("slow").key("sk-a"))
                        .readUntil("\"content\":\" ")
                        .close();
                assertThat(gateway.send(chat().model("made-up").key("sk-a")).status())
                        .isEqualTo(404);
            }
            gateway.awaitIdle();
            gateway.clock().advance(Duration.ofHours(day == 31 ? 23 : 24));
        }
        long input = quick.promptTokens();
        long output = quick.generationTokens();
        // February has begun in Berlin, though not in UTC.
        gateway.send(chat().key("sk-a"));
        gateway.records();

        JsonNode january = ask(gateway, "usage --month 2030-01 --format json").json();
        assertThat(sum(january, "input_tokens")).isEqualTo(input + slow.promptTokens());
        assertThat(sum(january, "output_tokens")).isBetween(output + 3, output + slow.generationTokens());
        assertThat(sum(january, "requests")).isEqualTo(65);
        assertThat(sum(january, "refused")).isEqualTo(3);
        assertThat(sum(january, "estimated_input_tokens")).isZero();

        String log = Files.write(
                        directory.resolve("usage.jsonl"),
                        gateway.records().stream().map(JsonNode::toString).toList())
                .toString();
        assertThat(olc("usage", "--by", "day", "--format", "csv", "--time-zone", "Europe/Berlin", "--from-log", log)
                        .text())
                .contains("\"2030-02-01\"", "\"other\"")
                .isEqualTo(ask(gateway, "usage --by day --format csv").text());
        assertThat(ask(gateway, "usage --by day --from 2030-01-05 --to 2030-01-06 --tenant b --model m")
                        .text())
                .hasLineCount(3);
        ask(gateway, "usage --month 2030-13").assertFails(1, "2030-01");
        assertThat(gateway.admin("/api/usage?tennant=a").status()).isEqualTo(400);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBillNamesTheModelThatServedAndLeavesOutTheGatewaysOwnAnswers(boolean shared) throws IOException {
        String redis = shared
                ? "redis: {url: '%s', timeout: 5s}"
                        .formatted(rig.closing(TestRedis.standalone()).url())
                : "";
        TestGateway gateway = rig.ownGateway(
                """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                aliases: {best: m}
                %s
                """.formatted(rig.backend().always(call -> call.complete(7, 3)).url(), redis), beans -> {});
        for (Request request :
                List.of(chat(), chat().model("best"), Request.get("/olc/limits"), Request.get("/v1/models"))) {
            assertThat(gateway.send(request).status()).isEqualTo(200);
        }
        Path log = Files.write(
                directory.resolve("log"),
                gateway.records().stream().map(JsonNode::toString).toList());
        gateway.restart();

        String bill =
                olc("usage", "--format", "csv", "--from-log", log.toString()).text();
        assertThat(bill.lines().skip(1))
                .containsExactly(
                        "\"2030-01\",\"anonymous\",\"best\",1,0,7,0,3,0,0,\"m\",0,0",
                        "\"2030-01\",\"anonymous\",\"m\",1,0,7,0,3,0,0,\"m\",0,0");
        Rig.eventually(() ->
                assertThat(ask(gateway, "usage --format csv --model m").text()).isEqualTo(bill));
    }

    @Test
    void ownAnswersAreLeftOutOfALogThatDoesNotMarkThem() throws IOException {
        Path log = Files.writeString(directory.resolve("log"), record("m") + """

                {"time":"2030-01-31T23:30:00.000Z","request_id":"own","tenant":"a","model":null,"path":"/olc/limits",\
                "status":200,"outcome":"completed","input_tokens":0,"cached_tokens":0,"output_tokens":0,"estimated":false}""");

        JsonNode bill =
                olc("usage", "--format", "json", "--from-log", log.toString()).json();

        assertThat(sum(bill, "requests")).isEqualTo(1);
        assertThat(bill.findValue("served_model").asString()).isEqualTo("m");
    }

    @Test
    void untidyLogsThatOverlapCountEachCallOnce() throws IOException {
        String line = record("m");
        String untidy = "\uFEFF" + line + "\r\nINFO Listening\n\n2030-01-31T23:30:01Z " + record("m", "second")
                + "\n{\"level\":\"info\"}\n" + "x".repeat(3 << 20) + "\n" + record("m", "third") + "\n"
                + line.substring(0, 60);
        Path plain = Files.writeString(directory.resolve("plain"), untidy);
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(zipped)) {
            for (int i = 0; i < 1000; i++) {
                out.write((record("m", "r" + i) + "\n").getBytes(UTF_8));
            }
        }
        Path torn = Files.write(directory.resolve("torn.gz"), Arrays.copyOf(zipped.toByteArray(), zipped.size() - 4));
        InputStream stdin = System.in;
        rig.closing(() -> System.setIn(stdin));
        System.setIn(new ByteArrayInputStream(zipped.toByteArray()));

        Cli run = olc("usage", "--format", "json", "--from-log", plain.toString(), torn.toString(), "-");

        assertThat(sum(run.json(), "input_tokens")).isEqualTo(7 * 1003);
        assertThat(run.err())
                .contains("Records: 1003. Damaged records left out: 2. Repeats left out: 1000. Other lines: 3.");
        olc("usage", "--from-log", directory.resolve("missing").toString()).assertFails(1, "missing");
        olc("usage", "--from-log", Files.writeString(plain, "hello").toString()).assertFails(1, "not a usage log");
    }

    @Test
    void aCallersTextStaysText() throws IOException {
        String log = Files.writeString(
                        directory.resolve("log"),
                        record("=1+1") + "\n" + record("a,\\\"b;@c") + "\n" + record("\\u001b[2J"))
                .toString();

        assertThat(olc("usage", "--format", "csv", "--from-log", log).text())
                .contains(",\"'=1+1\",", ",\"a,\"\"b;'@c\",");
        assertThat(olc("usage", "--from-log", log).text()).contains("?[2J");
    }
}
