package io.olc.pool;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** A model's entry in {@code /v1/models}. A backend's own is kept, since clients read its context length there. */
public record ModelCard(String id, JsonNode json) {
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
