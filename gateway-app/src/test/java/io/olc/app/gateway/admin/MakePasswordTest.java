package io.olc.app.gateway.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Cli;
import io.olc.app.rig.PemPair;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Talk;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MakePasswordTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private ScriptedBackend api;
    private Path account;

    @BeforeEach
    void startApiServer(@TempDir Path directory) throws Exception {
        PemPair pair = PemPair.create(directory, "localhost");
        api = rig.backend(pair.trusting(pair).getServerSocketFactory());
        account = directory;
        Files.copy(pair.cert(), account.resolve("ca.crt"));
        Files.writeString(account.resolve("token"), "pods-token");
        Files.writeString(account.resolve("namespace"), "llm");
    }

    private Cli run(int formerStatus, String former, int createStatus) {
        api.always(call -> {
            if (call.target().equals("/api/v1/namespaces/llm/secrets/old")) {
                call.answer(formerStatus, former);
            } else {
                call.answer(createStatus, "{}");
            }
        });
        return Cli.olc(
                "make-password",
                "--secret=new",
                "--former=old",
                "--api=https://localhost:" + api.port(),
                "--account=" + account);
    }

    private String sentPassword(Cli run) {
        assertThat(run.text()).isEmpty();
        BackendCall create = Talk.latest(api);
        assertThat(create.headers().get("Authorization")).isEqualTo("Bearer pods-token");
        return new String(Talk.json(create.body()).at("/data/password").binaryValue(), UTF_8);
    }

    @Test
    void aPasswordIsRandomUnlessThereWasOne() {
        assertThat(sentPassword(run(404, "{}", 201)))
                .matches("[0-9a-f]{48}")
                .isNotEqualTo(sentPassword(run(404, "{}", 409)));
        assertThat(sentPassword(run(200, "{\"data\":{\"password\":\"a2VwdA==\"}}", 201)))
                .isEqualTo("kept");
    }

    @Test
    void aFormerPasswordThatCannotBeReadIsNotReplaced() {
        run(403, "{}", 201).assertFails(1, "403", "redis.existingSecret");

        assertThat(api.calls()).hasSize(1);
    }
}
