package io.olc.app.gateway.admin;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Io;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.call.Settlement;
import io.olc.llm.Api;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class ReplayLogTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String POOL = "pools: {main: {endpoints: 'http://127.0.0.1:1'}}\n";
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    @TempDir
    private Path directory;

    private int ids;

    private String write(String name, String text) {
        return Io.get(() -> Files.writeString(directory.resolve(name), text)).toString();
    }

    private JsonNode replay(String draft, String... lines) {
        return Cli.olc(
                        "replay",
                        write("log", String.join("\n", lines)),
                        "--config",
                        write("draft.yaml", draft),
                        "--format",
                        "json")
                .json();
    }

    /** Such as {@code rate a refused 1>2}: then, and by the draft. */
    private static List<String> rows(JsonNode report) {
        return report.get("rows")
                .valueStream()
                .map(row -> "%s %s %s %s>%s"
                        .formatted(
                                row.get("rule").asString(),
                                row.get("tenant").asString(),
                                row.get("effect").asString(),
                                row.get("then"),
                                row.get("draft")))
                .toList();
    }

    /** As 0.1.0 wrote it. Later fields win over earlier ones. */
    private String old(long startMillis, long millis, String more) {
        return ("{'time':'%s','request_id':'req_%d','tenant':'a','key_id':'k','model':'m','path':'/v1/chat/completions','pool':'main','endpoint':'http://gpu','status':200,"
                        + "'outcome':'completed','input_tokens':10,'cached_tokens':0,'output_tokens':90,'estimated':false,'queue_ms':0,'first_token_ms':0,'duration_ms':%d%s}")
                .formatted(START.plusMillis(startMillis), ids++, millis, more)
                .replace('\'', '"');
    }

    private String call(long startMillis, long millis, String more) {
        return old(
                startMillis, millis, ",'served_model':'m','config':'abc','expected':{'input':10,'output':20}" + more);
    }

    private String refused(long startMillis, String rule) {
        return call(
                startMillis,
                0,
                ",'status':429,'outcome':'refused','input_tokens':0,'output_tokens':0,'code':'rate_limit_exceeded','shadow':false,'rule':'"
                        + rule + "'");
    }

    private record Running(BackendCall atBackend, CompletableFuture<Response> answer, boolean stream) {}

    @Test
    void theFileThatWasInForceReproducesItsLog() {
        ScriptedBackend backend = rig.backend();
        String file = """
            pools: {main: {endpoints: '%s', models: [m, big, secret], concurrency: 500}}
            aliases: {best: big}
            tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}, c: {keys: [sk-c], models: [m]}}
            tags: {user: {header: X-User}}
            record-tags: [user]
            prices: {currency: EUR, models: {"*": {input: 1000, output: 2000}}}
            rules:
              - {name: closed, match: {model: secret}, admission: deny}
              - {name: rate, per: user, limits: [{requests: 2, every: 3s}]}
              - {name: flow, match: {tenant: c}, limits: [{tokens: 150, every: 5s}]}
              - {name: slots, limits: [{concurrency: 3}]}
              - {name: quota, match: {tenant: a}, limits: [{tokens: 1200, reset: month}]}
              - {name: budget, match: {tenant: b}, per: model, limits: [{spend: 0.9, reset: month}]}
              - {name: trial, mode: shadow, match: {stream: true}, limits: [{requests: 1, every: 4s}]}
            """.formatted(backend.url());
        TestGateway gateway = rig.gateway(file);
        ExecutorService readers = Executors.newCachedThreadPool();
        rig.closing((AutoCloseable) readers::shutdownNow);
        var random = new Random(1);
        List<Running> running = new ArrayList<>();
        for (int step = 0; step < 300 || !running.isEmpty(); step++) {
            gateway.clock().advance(Duration.ofMillis(1 + random.nextInt(250)));
            if (step >= 300 || (!running.isEmpty() && random.nextInt(4) == 0)) {
                Running call = running.remove(random.nextInt(running.size()));
                int output = 1 + random.nextInt(16);
                if (call.stream) {
                    call.atBackend.beginStream().endStream(20 + random.nextInt(80), output);
                } else {
                    call.atBackend.complete(20 + random.nextInt(80), output);
                }
                call.answer.join();
            } else {
                boolean stream = random.nextBoolean();
                int before = backend.calls().size();
                RawClient client = gateway.open(chat("'max_tokens':16", "'stream':" + stream)
                        .model(List.of("m", "m", "m", "m", "best", "secret").get(random.nextInt(6)))
                        .key("sk-" + "abc".charAt(random.nextInt(3)))
                        .header("X-User", random.nextInt(2)));
                var answer = CompletableFuture.supplyAsync(client::response, readers);
                eventually(() -> assertThat(answer.isDone() || backend.calls().size() > before)
                        .isTrue());
                if (!answer.isDone()) {
                    running.add(new Running(backend.next(), answer, stream));
                }
            }
            eventually(
                    () -> assertThat(gateway.bean(Settlement.class).openCalls()).isEqualTo(running.size()));
        }
        gateway.send(chat().key("sk-wrong"));
        gateway.send(Request.get("/v1/models").key("sk-a"));
        String[] log = gateway.records().stream().map(JsonNode::toString).toArray(String[]::new);

        JsonNode report = replay(file, log);

        assertThat(report.get("calls").asInt()).isEqualTo(log.length - 1);
        assertThat(report.get("rows").findValuesAsString("rule"))
                .contains("(tenants)", "closed", "rate", "flow", "slots", "quota", "budget", "trial");
        assertThat(rows(report)).allMatch(row -> row.matches(".* (\\d+)>\\1"));
        assertThat(report.get("newly_stopped").asInt()
                        + report.get("newly_passed").asInt())
                .isZero();
        assertThat(rows(replay(file.replace("concurrency: 3", "concurrency: 30"), log)))
                .filteredOn(row -> row.startsWith("slots"))
                .isNotEmpty()
                .allMatch(row -> row.endsWith(">0"));
    }

    @Test
    void aStreamIsCutAsItWas() {
        ScriptedBackend backend = rig.backend();
        String file =
                "pools: {main: {endpoints: '%s', models: m}}\nrules: [{name: quota, limits: [{tokens: 300, reset: month}]}]\n"
                        .formatted(backend.url());
        TestGateway gateway = rig.gateway(file);
        RawClient client = gateway.open(Request.stream());
        backend.next().beginStream().chunk(BackendCall.token("a").repeat(320));
        assertThat(client.response().body()).contains("insufficient_quota");
        String log = gateway.onlyRecord().toString();

        assertThat(rows(replay(file, log))).containsExactly("quota anonymous cut 1>1");
        assertThat(rows(replay(file.replace("tokens: 300", "tokens: 900"), log)))
                .containsExactly("quota anonymous cut 1>0");
    }

    @Test
    void logsMayOverlapInAnyOrderAndForm() throws IOException {
        String first = call(0, 60_000, "");
        String second = call(1000, 10, ",'tenant':'b'");
        Path zipped = directory.resolve("log.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(zipped))) {
            out.write((call(60_001, 5, "") + "\r\n2030-01-01T00:00:00Z stdout F " + first + "\n" + second)
                    .getBytes(UTF_8));
        }
        String damaged = String.join(
                "\n",
                "\ufeff" + second,
                first.substring(0, 90),
                call(5, -3, ""),
                call(5, 1, ",'time':'9999-01-01T00:00:00Z'"),
                "Starting");

        Cli run = Cli.olc(
                "replay",
                write("log", damaged),
                zipped.toString(),
                "--config",
                write("draft.yaml", POOL + "rules: [{name: slots, limits: [{concurrency: 1}]}]"));

        assertThat(run.text())
                .containsPattern("slots +b +refused +1 +0 +1 +2030-01-01T00:00:01Z")
                .contains("Calls: 3,", "Newly stopped: 1.", "starts empty", "after 2199: 1.");
        assertThat(run.err()).contains("Damaged records left out: 2. Repeats left out: 1. Other lines: 1.");
    }

    @Test
    void rulesThatRecordsCannotJudgeAreListedAndWhatTheyDidStands() {
        JsonNode report = replay(
                POOL + """
            tags: {user: {header: X-User}}
            sessions: {window: 1m, messages: 1}
            rules:
              - {name: office, match: {ip: 10.0.0.0/8}, admission: allow}
              - {name: rest, admission: deny}
              - {name: users, per: user, limits: [{requests: 1, every: 1h}]}
              - {name: busy, admission: {deny-when: {pool: main, signal: waiting, above: 1}}}
              - {name: streams, match: {stream: false}, limits: [{requests: 3, every: 1h}]}
            """,
                old(0, 1, ""),
                call(1, 1, ""),
                call(2, 1, ""),
                refused(3, "users"),
                call(4, 1, ",'config':'next','tags':{'user':'x'}"),
                call(5, 1, ",'config':'next','tags':{'user':'x'}"));

        assertThat(report.get("unjudged")
                        .valueStream()
                        .map(rule -> rule.get("rule").asString() + " " + rule.get("calls")))
                .containsExactly("busy 6", "office 6", "rest 6", "sessions 6", "streams 1", "users 4");
        assertThat(rows(report)).containsExactly("users a refused 1>2");
    }

    @Test
    void aCallThatWasRefusedIsTakenToBeLikeItsTenantsOthers() {
        JsonNode report = replay(
                POOL + "rules: [{name: quota, limits: [{tokens: 205, reset: day}]}]",
                call(0, 5, ""),
                refused(10, "gone"),
                call(20, 5, ""));

        assertThat(rows(report)).containsExactly("gone a refused 1>0", "quota a refused 0>1");
        assertThat(report.get("notes").toString()).contains("pass the draft's limits: 1.");
    }

    @Test
    void oldRecordsArePricedByTheDraftAndPeriodsReset() {
        JsonNode report = replay(POOL + """
            prices: {currency: EUR, models: {"*": {input: 10000, output: 10000}}}
            rules: [{name: budget, limits: [{spend: 2, reset: day}]}]
            """, old(0, 5, ""), old(10, 5, ""), old(20, 5, ""), old(86_400_000, 5, ""));

        assertThat(rows(report)).containsExactly("budget a refused 0>1");
        assertThat(report.get("notes").toString()).contains("version 0.1.0: 4.");
    }

    @Test
    void aCallWaitsInVirtualTimeForBoundsToBeGivenBack() {
        String draft = POOL + "rules: [{name: quota, limits: [{tokens: 1000, reset: day}]}]";
        String bounded = ",'expected':{'input':10,'output':20,'choice_bound':1000}";

        assertThat(rows(replay(draft, call(0, 2000, bounded), call(1, 5, bounded))))
                .isEmpty();
        assertThat(rows(replay(draft, call(0, 9000, bounded), call(1, 5, bounded))))
                .containsExactly("quota a refused 0>1");
    }

    @Test
    void aRulesMaxWaitHoldsCallsInVirtualTimeAndNoWaitIsCountedTwice() {
        String draft = POOL + "rules: [{name: slots, max-wait: 3s, limits: [{concurrency: 1}]}]";

        assertThat(rows(replay(draft, call(0, 2000, ""), call(1, 2000, ""), call(2, 2000, ""))))
                .containsExactly("slots a refused 0>1");
        assertThat(rows(replay(draft, call(0, 2000, ""), call(1, 2500, ",'limit_wait_ms':1999"), call(2, 2000, ""))))
                .isEmpty();
        assertThat(replay(
                                draft.replace("max-wait: 3s", "over-limit: batch")
                                        .replace("concurrency: 1", "requests: 1, every: 1s"),
                                call(0, 1, ""))
                        .at("/unjudged/0/rule")
                        .asString())
                .isEqualTo("slots");
    }

    @Test
    void aCallThatThePoolShedGivesItsLimitsBack() {
        assertThat(rows(replay(
                        POOL + "rules: [{name: once, limits: [{requests: 1, reset: day}]}]",
                        refused(0, "pool:main"),
                        call(1, 1, ""))))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("paths")
    void everyApiCanBeReplayed(String path) {
        String at = ",'path':'" + path + "'";

        assertThat(rows(replay(
                        POOL + "rules: [{name: once, limits: [{requests: 1, reset: day}]}]",
                        call(0, 1, at),
                        call(1, 1, at + ",'stream':true"),
                        old(2, 1, at))))
                .containsExactly("once a refused 0>2");
    }

    static Stream<String> paths() {
        return Stream.of(Api.TRANSCRIPTIONS, Api.EMBEDDINGS, Api.OLLAMA_CHAT, Api.TOKENIZE)
                .map(Api::path);
    }

    @Test
    void theDraftNeedsNoSecrets() {
        JsonNode report = replay(
                POOL + """
            tenants:
              a: {keys: "${OLC_UNSET_A}"}
              b: {keys: [{id: k, key: "${OLC_UNSET_B}"}]}
            rules: [{name: once, per: tenant, limits: [{requests: 1, reset: day}]}]
            """,
                call(0, 1, ""),
                call(1, 1, ""),
                call(2, 1, ",'tenant':'b'"),
                call(3, 1, ",'tenant':'gone'"));

        assertThat(rows(report)).containsExactly("(tenants) gone refused 0>1", "once a refused 0>1");
        assertThat(report.get("notes").toString()).contains("is missing: 3, 4.");
    }

    @Test
    void badInputIsNamed() {
        String draft = write("draft.yaml", POOL);

        Cli.olc("replay", draft, "--config", draft).assertFails(1, "not a usage log");
        Cli.olc("replay", write("empty", ""), "--config", draft).assertFails(1, "no records");
        Cli.olc("replay", "nowhere.jsonl", "--config", draft).assertFails(1, "Cannot read nowhere.jsonl");
        Cli.olc("replay", draft, "--config", write("bad.yaml", POOL + "rule: []"))
                .assertFails(1, "bad.yaml:2");
    }

    @Test
    void aPastDecisionIsGivenAsItWasMade() {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(300, 100));
        String file = """
            pools: {main: {endpoints: '%s', models: m}}
            tenants: {a: {keys: [{id: web, key: sk-a}]}}
            rules:
              - {name: quota, priority: batch, limits: [{tokens: 400, reset: month}]}
              - {name: trial, mode: shadow, admission: deny}
            """.formatted(backend.url());
        TestGateway gateway = rig.gateway(file);
        String hash = gateway.bean(LiveConfig.class).get().config().hash();
        gateway.send(chat("'max_tokens':100").key("sk-a").header("x-request-id", "mine"));
        gateway.awaitIdle();
        Response refusal = gateway.send(chat().key("sk-a"));
        String id = refusal.header("x-request-id");
        String log =
                write("log", gateway.records().stream().map(JsonNode::toString).collect(Collectors.joining("\n")));
        gateway.reload(file.replace("tokens: 400", "tokens: 4000"));

        String fromLog =
                Cli.olc("explain", "--request-id", id, "--from-log", log).text();

        assertThat(fromLog)
                .contains(
                        "429 insufficient_quota. "
                                + refusal.json().at("/error/message").asString(),
                        "hash " + hash,
                        "tenant=a, key=web, model=m",
                        "quota, trial (shadow)",
                        "main, at priority batch");
        assertThat(Cli.ask(gateway, "explain --request-id " + id).text().replaceFirst("Z on .*", "Z"))
                .isEqualTo(fromLog);
        assertThat(Cli.olc("explain", "--request-id", "mine", "--from-log", log).text())
                .contains("passed", "Rule 'trial' denies", "capped at 100", "charged 300 of input and 100 of output");
        assertThat(Cli.ask(gateway, "explain --json --request-id mine")
                        .json()
                        .at("/call/decision/config")
                        .asString())
                .isEqualTo(hash);
        Cli.ask(gateway, "explain --request-id none").assertFails(1, "Try the usage log");
        Cli.olc("explain", "--request-id", "none", "--from-log", log).assertFails(1, "No record has that id");
        Cli.olc("explain", "--request-id", id, "--tenant", "a").assertFails(2, "drop --tenant");
    }

    @Test
    void anOldRecordSaysWhatItCannotTell() {
        String log = write(
                "log",
                old(
                        0,
                        0,
                        ",'status':429,'outcome':'refused','rule':'teams','code':'insufficient_quota','limit':100,'used':120,'shadow':false"));

        assertThat(Cli.olc("explain", "--request-id", "req_0", "--from-log", log)
                        .text())
                .contains(
                        "429 insufficient_quota, by 'teams'. The limit was 100, with 120 used.",
                        "does not tell the file");
    }
}
