package io.olc.pool;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** A model's entry in {@code /v1/models}. A backend's own is kept, since clients read its context length there. */
public record ModelCard(String id, JsonNode json) {
    /** Whether it is a LoRA adapter, which a server has only once it has been told to load it. */
    boolean isAdapter() {
        return json.path("parent").isString();
    }

    public static ModelCard named(String id) {
        return new ModelCard(
                id,
                JsonNodeFactory.instance
                        .objectNode()
                        .put("id", id)
                        .put("object", "model")
                        .put("created", 0)
                        .put("owned_by", "olc"));
    }
}
