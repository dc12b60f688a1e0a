package io.olc.app.gateway.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The examples do what their comments say. */
class ExamplesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String KEY = "sk-example";

    private final ScriptedBackend backend = rig.backend();

    private TestGateway serve(String example) throws IOException {
        return rig.gateway(Files.readString(Path.of("../config/examples", example))
                .replaceAll("http://[\\w-]+:8000", backend.url().toString())
                .replaceAll("\\$\\{\\w+_KEY}", KEY));
    }

    @Test
    void usersBehindOneKeyAreLimitedApartAndMustBeNamed() throws IOException {
        backend.always(call -> call.complete(1, 200_000))
                .page("/v1/models", probe -> probe.answer(200, "{\"data\": [{\"id\": \"m\"}]}"));
        TestGateway gateway = serve("per-user.yaml");
        Request chat = Request.chat().key(KEY);

        assertThat(gateway.send(chat).header("x-olc-rule")).isEqualTo("name-the-user");
        assertThat(gateway.send(chat.header("X-User-Id", "1")).status()).isEqualTo(200);
        gateway.awaitIdle();
        assertThat(gateway.send(chat.header("X-User-Id", "1")).header("x-olc-rule"))
                .isEqualTo("each-user");
        assertThat(gateway.send(chat.header("X-User-Id", "2")).status()).isEqualTo(200);
    }

    @Test
    void aServiceThatIsNotAnLlmIsChargedByThePage() throws IOException {
        backend.always(call -> call.answer(200, "{}", "X-Pages: 37"));
        TestGateway gateway = serve("not-an-llm.yaml");

        gateway.send(Request.post("/ocr/scan", "{}").key(KEY));

        assertThat(backend.calls().get(0).target()).isEqualTo("/scan");
        assertThat(gateway.charges()).containsExactly("200 completed 37+0");
    }
}
