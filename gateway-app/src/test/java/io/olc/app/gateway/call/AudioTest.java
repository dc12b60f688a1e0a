package io.olc.app.gateway.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AudioTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    /** Three seconds, at the rate that is assumed for compressed audio. */
    private static final String FILE = part("name=\"file\"; filename=\"a.mp3\"", "x".repeat(40_000));

    private final ScriptedBackend backend = rig.backend();

    private TestGateway start(String uri) {
        return rig.gateway("""
                pools: {p: {endpoints: ['%s'], models: [whisper, secret]}}
                tenants: {a: {keys: [sk-a], models: [whisper, whisper-1]}}
                aliases: {whisper-1: whisper}
                routes: [{id: audio, uri: '%s', predicates: [Path=/v1/audio/**], metadata: {max-body: 100KiB}}]
                """.formatted(backend.url(), uri.equals("url") ? backend.url() : uri));
    }

    static String part(String disposition, String value) {
        return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + "\r\n";
    }

    static String field(String name, String value) {
        return part("name=\"" + name + '"', value);
    }

    static Request upload(String... parts) {
        return new Request("POST", "/v1/audio/transcriptions", "", String.join("", parts) + "--b--\r\n")
                .header("Content-Type", "multipart/form-data; boundary=b")
                .key("sk-a");
    }

    static List<String> seconds(TestGateway gateway) {
        return gateway.records().stream()
                .map(record -> (record.get("estimated").asBoolean() ? "~" : "")
                        + record.path("audio_seconds").asLong(0))
                .toList();
    }

    @Test
    void aPoolGetsTheAliasesModelAndTheSecondsAreBilled() {
        TestGateway gateway = start("olc://p");

        for (String answer : List.of(
                "{\"text\":\"Hi\",\"usage\":{\"type\":\"duration\",\"seconds\":61}}",
                "{\"duration\":7.25,\"segments\":[{\"duration\":99}]}",
                "{\"duration\":\"4.0\"}",
                "Hi")) {
            backend.always(call -> call.answer(200, answer));
            assertThat(gateway.send(upload(FILE, field("model", "whisper-1"), field("priority", "-9")))
                            .body())
                    .isEqualTo(answer);
        }

        BackendCall sent = backend.next();
        assertThat(sent.body())
                .isEqualTo(upload(FILE, field("model", "whisper")).body());
        assertThat(sent.headers().get("content-type")).isEqualTo("multipart/form-data; boundary=b");
        assertThat(seconds(gateway)).containsExactly("61", "8", "4", "~3");
        gateway.restart();
        assertThat(gateway.admin("/api/usage?format=csv&model=whisper-1").body())
                .contains("served_model,audio_seconds", "\"whisper\",76,0\r\n");
    }

    @Test
    void aStreamAndACallThatIsLeftAreChargedByEstimate() {
        TestGateway gateway = start("olc://p");
        Request streamed = upload(field("model", "whisper"), field("stream", "true"), FILE);

        RawClient client = gateway.open(streamed);
        backend.next().beginStream().chunk(BackendCall.token("Hi")).endStream(5, 1);
        assertThat(client.response().body()).endsWith(BackendCall.DONE);

        client = gateway.open(streamed);
        BackendCall left = backend.next();
        left.body();
        client.close();
        left.awaitClose();

        assertThat(seconds(gateway)).containsExactly("~3", "~3");
    }

    @Test
    void aWavFileIsMeasuredByItsHeader() {
        backend.always(call -> call.answer(200, "{}"));
        TestGateway gateway = start("olc://p");
        // One channel of 100 samples a second, of 8 bits each, which claims a higher byte rate.
        String header = "RIFF....WAVEfmt ....\1\0\1\0d\0\0\0zzzz..\10\0data....";

        gateway.send(upload(field("model", "whisper"), part("name=file; filename=a.wav", header + "x".repeat(950)))
                .to("/v1/audio/translations"));

        assertThat(seconds(gateway)).containsExactly("~10");
    }

    @ParameterizedTest
    @ValueSource(strings = {"olc://p", "url"})
    void noSpellingOfAFormGetsAForbiddenModelServed(String uri) {
        List<String> whole = new CopyOnWriteArrayList<>();
        backend.always(call -> {
            whole.add(call.body());
            call.answer(200, "{}");
        });
        TestGateway gateway = start(uri);
        String allowed = field("model", "whisper");
        String secret = field("model", "secret");

        assertThat(gateway.send(upload(FILE, secret)).verdict()).isEqualTo("403 access_denied");
        assertThat(gateway.send(upload(secret, FILE)).verdict()).isEqualTo("403 access_denied");
        assertThat(List.of(
                        upload(FILE),
                        upload(allowed, FILE, secret),
                        upload(allowed, field("Model", "secret")),
                        upload(allowed, part("name=\"x\"; name=\"model\"", "secret")),
                        upload(allowed, part("name*=utf-8''model", "secret")),
                        upload(allowed, field("x", "y\n" + secret)),
                        upload(allowed, "--b--\r\n", secret),
                        upload().withBody(allowed + secret),
                        upload().withBody("model=secret")))
                .allSatisfy(bad -> assertThat(gateway.send(bad).verdict()).isEqualTo("400 invalid_request"));
        assertThat(gateway.send(upload(allowed, FILE, FILE, FILE)).status()).isEqualTo(413);

        assertThat(gateway.send(upload(FILE, allowed)).status()).isEqualTo(200);
        assertThat(whole).containsExactly(upload(FILE, allowed).body());
    }
}
