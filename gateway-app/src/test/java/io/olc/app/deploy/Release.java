package io.olc.app.deploy;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What the chart rendered, by {@code Kind/name}. */
record Release(Map<String, JsonNode> objects) {
    static Release parse(String manifests) {
        Map<String, JsonNode> objects = new HashMap<>();
        for (Object document : parser().loadAll(manifests)) {
            JsonNode object = JsonMapper.shared().valueToTree(document);
            objects.put(
                    object.at("/kind").asString() + "/"
                            + object.at("/metadata/name").asString(),
                    object);
        }
        return new Release(objects);
    }

    static JsonNode yaml(String text) {
        return JsonMapper.shared().valueToTree(parser().load(text));
    }

    private static Yaml parser() {
        LoaderOptions options = new LoaderOptions();
        options.setAllowDuplicateKeys(false);
        return new Yaml(options);
    }

    JsonNode get(String object, String pointer) {
        return Objects.requireNonNull(objects.get(object), object).requiredAt(pointer);
    }

    JsonNode pod() {
        return get("Deployment/olc", "/spec/template");
    }

    String file() {
        return get("ConfigMap/olc", "/data/olc.yaml").asString();
    }
}
