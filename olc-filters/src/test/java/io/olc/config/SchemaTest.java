package io.olc.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the schema, the reference page and the examples to the reader. */
class SchemaTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");
    private static final Pattern KNOWN_KEYS = Pattern.compile("is an unknown key.*\\(known: (.*)\\)");
    private static JsonNode json;
    private static Schema schema;

    @BeforeAll
    static void load() throws IOException {
        json = JsonMapper.shared().readTree(Files.readString(Path.of("../config/olc.schema.json")));
        schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(json);
    }

    static List<String> samples() throws IOException {
        List<String> samples = new ArrayList<>();
        Pattern.compile("(?s)```yaml\n(.*?)```")
                .matcher(Files.readString(PAGE))
                .results()
                .forEach(block -> samples.add(block.group(1)));
        assertThat(samples).isNotEmpty();
        try (Stream<Path> examples = Files.list(Path.of("../config/examples"))) {
            for (Path example : examples.toList()) {
                samples.add(Files.readString(example));
            }
        }
        return samples;
    }

    @ParameterizedTest(name = "sample {index}")
    @MethodSource("samples")
    void readerAndSchemaAcceptEverySample(String sample) {
        assertThatNoException()
                .isThrownBy(() -> ConfigReader.withoutSecrets(Map.of()).read(new TextSource(sample)));
        assertThat(schema.validate(sample, InputFormat.YAML)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mode: loud",
                "drain: 30",
                "tracing: {sample: 10}",
                "aliases: {a: {fallback: b}}",
                "tenants: {a: {keys: k, weight: 0}}",
                "rules: [{name: r, priority: high}]",
                "rules: [{name: r, limits: {tokens: 1, reset: day, adaptive: {pool: llama, signal: waiting, target: 1}}}]",
                "tenants: {}",
                "sessions: {header: X-Chat, tag: tenant}",
                "sessions: {history: {on-failure: allow}}",
                "rules: [{name: r}]",
                "rules: [{name: r, limits: [{tokens: 1}]}]"
            })
    void readerAndSchemaRefuseTheSameMistakes(String line) {
        assertThatThrownBy(() -> TextSource.parse(TextSource.POOL + line)).isInstanceOf(ConfigException.class);
        assertThat(schema.validate(TextSource.POOL + line, InputFormat.YAML)).isNotEmpty();
    }

    /** At each object of the schema, an unknown key makes the reader list the keys that it knows there. */
    @Test
    void readerAndSchemaKnowTheSameKeys() {
        Set<JsonNode> compared = new HashSet<>();
        compareKeys(json, UnaryOperator.identity(), compared);
        assertThat(compared).containsAll(objects());
    }

    @Test
    void thePageNamesEveryKey() throws IOException {
        String page = Files.readString(PAGE);
        objects()
                .forEach(object -> object.get("properties")
                        .propertyNames()
                        .forEach(key -> assertThat(page).containsPattern("[`.{]" + key + "[`.:]")));
    }

    private static List<JsonNode> objects() {
        List<JsonNode> objects = new ArrayList<>(json.get("definitions").findParents("properties"));
        objects.add(json);
        for (int i = 0; i < objects.size(); i++) {
            objects.addAll(objects.get(i).get("properties").findParents("properties"));
        }
        return objects;
    }

    private static void compareKeys(JsonNode node, UnaryOperator<String> fileAround, Set<JsonNode> compared) {
        if (node.has("$ref")) {
            JsonNode target = json.at(node.get("$ref").asString().substring(1));
            if (compared.add(target)) {
                compareKeys(target, fileAround, compared);
            }
        }
        if (node.has("properties")) {
            compared.add(node);
            String file = fileAround.apply("{probe: 1}");
            assertThat(knownKeys(file))
                    .as(file)
                    .containsExactlyInAnyOrderElementsOf(node.get("properties").propertyNames());
            node.get("properties")
                    .properties()
                    .forEach(key -> compareKeys(
                            key.getValue(),
                            inner -> fileAround.apply("{" + key.getKey() + ": " + inner + "}"),
                            compared));
        }
        if (node.path("additionalProperties").isObject()) {
            compareKeys(node.get("additionalProperties"), inner -> fileAround.apply("{any: " + inner + "}"), compared);
        }
        if (node.has("items")) {
            compareKeys(node.get("items"), inner -> fileAround.apply("[" + inner + "]"), compared);
        }
        node.path("anyOf").forEach(option -> compareKeys(option, fileAround, compared));
        node.path("allOf").forEach(option -> compareKeys(option, fileAround, compared));
    }

    private static List<String> knownKeys(String file) {
        return TextSource.problems(file).stream()
                .flatMap(problem -> KNOWN_KEYS.matcher(problem.message()).results())
                .flatMap(known -> Stream.of(known.group(1).split(", ")))
                .toList();
    }
}
