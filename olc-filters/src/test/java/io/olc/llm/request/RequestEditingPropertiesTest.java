package io.olc.llm.request;

import static io.olc.llm.Replay.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.model.ErrorCode;
import io.olc.model.RefusedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

class RequestEditingPropertiesTest {
    private static final JsonMapper STRICT = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    /** Each row is a key and the values it may take. A tilde between tokens becomes random white space. */
    private static final String[][] MEMBERS = {
        {"model", "'a'", "'天\\'\\u0041'", "''", "null"},
        {"stream", "true", "true", "false"},
        {"priori\\u0074y", "-5", "'high,'", "{~'a':[1,{}]~}", "null", "true"},
        {"messages", "[~{'content':'\\'priority\\':1,天\\\\','model':'x'}~]", "['" + "x".repeat(9000) + "']"},
        {"stream_interval", "9", "null"},
        {"keep_alive", "'5m'", "-1"},
        {"cache_salt", "'mine'", "null"},
        {"max_tokens", "5", "'7'", "1e2"},
        {
            "stream_options",
            "null",
            "{~}",
            "{~'other'~:~[1]~}",
            "{'include_usage'~:~false~}",
            "{'include_usage':~0.0~,'continuous_usage_stats':false}",
            "{'continuous_usage_stats':~true~,~'include_usage':'no'}",
            "{'include_usage':null}",
            "{'continuous_usage_stats':true}",
            "{'include_usage':true,'continuous_usage_stats':true}"
        }
    };

    @Property(seed = "20", tries = 3000)
    void splicingEqualsEditingATree(@ForAll Random random, @ForAll boolean askForUsage) {
        String body = body(random);
        String model = pick(random, 0, null, "a", "other \"天\"");
        byte[] bytes = (pick(random, 0, "", "\uFEFF") + body).getBytes(UTF_8);
        boolean tenant = random.nextBoolean();
        ObjectNode expected = edited((ObjectNode) STRICT.readTree(body), model, askForUsage);
        if (tenant) {
            expected.put("cache_salt", "salt").remove("keep_alive");
        }
        Forwarding forwarding = new Forwarding(
                model,
                Replay.forwarding(model, askForUsage).usage(),
                Set.of(),
                tenant ? new Forwarding.Tenancy("salt", null, id -> "", true) : null);

        ByteBuf sent = Api.CHAT.read(bytes, List.of()).forBackend(forwarding);

        assertThat(STRICT.readTree(sent.toString(UTF_8).replace("\uFEFF", ""))).isEqualTo(expected);
        if (!tenant && expected.equals(STRICT.readTree(body))) {
            assertThat(sent.array()).isSameAs(bytes);
        }
        sent.release();
    }

    @Property(seed = "21", tries = 3000)
    void aDamagedBodyIsRefusedOrStaysJson(@ForAll Random random) {
        byte[] bytes = body(random).replace("x".repeat(9000), "x").getBytes(UTF_8);
        byte[] damage = "{}[]\",:\\u0 \0é".getBytes(UTF_8);
        bytes[random.nextInt(bytes.length)] = damage[random.nextInt(damage.length)];

        try {
            ByteBuf sent =
                    Api.CHAT.read(bytes, List.of("/messages/0/content")).forBackend(Replay.forwarding("b", true));
            JsonNode tree = JsonMapper.shared().readTree(sent.toString(UTF_8).replace("\uFEFF", ""));
            assertThat(tree.path("model").asString()).isEqualTo("b");
            assertThat(tree.has("priority")).isFalse();
        } catch (RefusedException e) {
            assertThat(e.refusal().code()).isEqualTo(ErrorCode.INVALID_REQUEST);
        }
    }

    private static ObjectNode edited(ObjectNode tree, String model, boolean askForUsage) {
        tree.remove(List.of("priority", "stream_interval"));
        if (model != null) {
            tree.put("model", model);
        }
        if (askForUsage
                && tree.path("stream").booleanValue(false)
                && !tree.at("/stream_options/include_usage").booleanValue(false)) {
            ObjectNode options = tree.withObjectProperty("stream_options").put("include_usage", true);
            if (options.path("continuous_usage_stats").booleanValue(false)) {
                options.put("continuous_usage_stats", false);
            }
        }
        return tree;
    }

    private static String body(Random random) {
        List<String> members = new ArrayList<>();
        double share = random.nextDouble();
        for (String[] member : MEMBERS) {
            if (random.nextDouble() < share) {
                members.add("~'" + member[0] + "'~:~" + pick(random, 1, member) + "~");
            }
        }
        Collections.shuffle(members, random);
        StringBuilder body = new StringBuilder();
        for (String piece : ("~{" + String.join(",", members) + "~}").split("~", -1)) {
            body.append(piece).append(pick(random, 0, "", "", " ", "\r\n\t"));
        }
        return json(body.toString());
    }

    private static String pick(Random random, int first, String... values) {
        return values[random.nextInt(first, values.length)];
    }
}
