package io.olc.app.gateway.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockSettings;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Replays what the clients in the manual sent, with their text, ids and tools' schemas replaced, under the manual's file. */
class ClientRequestsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String KEY = "sk-search";

    @Test
    void eachIsAnsweredAsItIsDirectlyAndIsMetered() throws IOException {
        URI mock = rig.mock(MockSettings.defaults().withInstant()).url();
        TestGateway gateway = rig.gateway(manualsFile(mock));
        List<String> shapes = Files.readAllLines(Path.of("src/test/resources/client-requests.jsonl"));

        for (String shape : shapes) {
            Request request = request(JsonMapper.shared().readTree(shape));
            Response direct = rig.closing(new RawClient(mock)).write(request).response();
            Response through = gateway.send(request);

            assertThat(through.status()).as(shape).isEqualTo(200);
            assertThat(withoutIds(through)).as(shape).isEqualTo(withoutIds(direct));
            assertThat(through.header("x-olc-session-window") != null)
                    .as("whether it has a session: %s", shape)
                    .isEqualTo(shape.contains("claude-cli") || shape.contains("codex_exec"));
        }

        assertThat(gateway.charges())
                .hasSameSizeAs(shapes)
                .allMatch(charge -> charge.matches("200 completed \\d+\\+\\d+"));
    }

    @Test
    void claudeCodesOwnModelNamesAreServed() throws IOException {
        TestGateway gateway = rig.gateway(
                manualsFile(rig.mock(MockSettings.defaults().withInstant()).url()));

        gateway.send(Request.chat("'max_tokens':5")
                .to("/v1/messages?beta=true")
                .model("claude-opus-5")
                .key(KEY));

        assertThat(gateway.onlyRecord().get("outcome").asString()).isEqualTo("completed");
    }

    private static String manualsFile(URI backend) throws IOException {
        return StringUtils.substringBetween(Files.readString(Path.of("../docs/clients.md")), "```yaml\n", "```")
                .replace("http://vllm-0:8000", backend.toString())
                .replace("${SEARCH_KEY}", KEY);
    }

    private static Request request(JsonNode shape) {
        Request request = Request.post(shape.get("path").asString(), "")
                .withBody(shape.get("body").toString())
                .key(KEY);
        for (Map.Entry<String, JsonNode> header : shape.get("headers").properties()) {
            request = request.header(header.getKey(), header.getValue().asString());
        }
        return request;
    }

    /** Ids, times and durations differ from one call to the next. */
    private static String withoutIds(Response response) {
        return response.body().replaceAll("\"(\\w*id|created\\w*|\\w+_at|\\w+_duration)\":(\"[^\"]*\"|\\d+)", "");
    }
}
