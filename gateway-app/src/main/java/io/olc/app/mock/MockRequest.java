package io.olc.app.mock;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * An inference request, whose fields are read as leniently as vLLM reads them.
 *
 * @param serial tells this request from the server's others
 * @param created in seconds since the epoch
 */
record MockRequest(
        JsonNode body, long serial, long created, String model, int defaultOutputTokens, boolean endsNaturally) {
    private static final Set<String> TRUE = Set.of("true", "t", "yes", "y", "on", "1", "1.0");
    private static final Set<String> FALSE = Set.of("false", "f", "no", "n", "off", "0", "0.0");

    /** The first of these fields that is present. */
    JsonNode required(String... names) {
        for (String name : names) {
            if (body.hasNonNull(name)) {
                return body.path(name);
            }
        }
        throw Rejection.badField(names[0], "Field required: " + names[0]);
    }

    /** Each prompt in a field that holds a text, token ids, or a list of either. */
    List<Prompt> prompts(String... names) {
        JsonNode field = required(names);
        boolean single = !field.isArray() || field.path(0).isNumber();
        long salt = salt();
        return (single ? Stream.of(field) : field.valueStream())
                .map(prompt -> new Tokenizer(salt).add(prompt).prompt())
                .toList();
    }

    /** A conversation, after its tools and the system prompt that some APIs keep beside it. */
    Prompt conversation(String messagesField) {
        return new Tokenizer(salt())
                .add(body.path("tools"))
                .add(body.path("system"))
                .add(body.path("instructions"))
                .addMessages(required(messagesField))
                .prompt();
    }

    /** The work of answering each prompt {@code n} times, up to the cap if there is one. */
    Work work(List<Prompt> prompts, int n, OptionalInt cap) {
        boolean capped = cap.isPresent() && !(endsNaturally && cap.getAsInt() > defaultOutputTokens);
        return new Work(prompts, n, capped ? cap.getAsInt() : defaultOutputTokens, capped);
    }

    /** The first of the fields at these JSON pointers that is present, as a whole number above 0. */
    OptionalInt count(String... pointers) {
        for (String pointer : pointers) {
            JsonNode field = body.at(pointer);
            if (!field.isMissingNode() && !field.isNull()) {
                return OptionalInt.of(wholeNumber(pointer.substring(1), field));
            }
        }
        return OptionalInt.empty();
    }

    boolean flag(String pointer, boolean otherwise) {
        JsonNode field = body.at(pointer);
        if (field.isMissingNode() || field.isNull()) {
            return otherwise;
        }
        String word = spelling(field).toLowerCase(Locale.ROOT);
        if (!TRUE.contains(word) && !FALSE.contains(word)) {
            throw Rejection.badField(pointer.substring(1), pointer.substring(1) + " must be true or false.");
        }
        return TRUE.contains(word);
    }

    private long salt() {
        if (!body.hasNonNull("cache_salt")) {
            return 0;
        }
        JsonNode salt = body.path("cache_salt");
        if (!salt.isString() || salt.stringValue().isEmpty()) {
            throw Rejection.badParameter("cache_salt", "Parameter 'cache_salt' must be a non-empty string.");
        }
        return UUID.nameUUIDFromBytes(salt.stringValue().getBytes(UTF_8)).getMostSignificantBits();
    }

    private static int wholeNumber(String name, JsonNode field) {
        String complaint = name + " must be a whole number from 1 to " + Integer.MAX_VALUE + ".";
        String digits = spelling(field).strip().replace("_", "");
        try {
            // BigDecimal takes quadratic time over a long text.
            int value = digits.length() > 32 ? 0 : new BigDecimal(digits).intValueExact();
            if (value < 1) {
                throw Rejection.badField(name, complaint);
            }
            return value;
        } catch (NumberFormatException | ArithmeticException e) {
            throw Rejection.badField(name, complaint);
        }
    }

    private static String spelling(JsonNode field) {
        return field.isValueNode() ? field.asString() : "";
    }
}
