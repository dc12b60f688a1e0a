package io.olc.decision;

import io.olc.llm.Api;
import io.olc.model.Tags;
import io.olc.model.settings.TagSource;
import io.olc.tenant.Caller;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request's tags, each read only when a rule asks.
 *
 * @param model as the caller named it
 * @param servedModel as the backend is to get it
 */
public record RequestTags(
        RequestFacts facts,
        @Nullable String model,
        @Nullable String servedModel,
        boolean addressKnown) implements Tags {
    public static final int MAX_RECORDED_CHARS = 256;

    RequestTags(RequestFacts facts, @Nullable String model, @Nullable String servedModel) {
        this(facts, model, servedModel, true);
    }

    @Override
    public @Nullable String get(String name) {
        Caller caller = facts.callerIfKnown();
        return switch (name) {
            case TENANT -> caller == null ? null : caller.tenant();
            case KEY -> caller == null ? null : caller.keyId();
            case MODEL -> servedModel;
            case PATH ->
                facts.request() == null && Api.at(facts.head().path()) == null
                        ? facts.head().path()
                        : Api.pathTag(facts.head().path());
            case METHOD -> facts.head().method();
            case ROUTE -> facts.routeIfAny() == null ? null : facts.route().getId();
            case IP -> addressKnown ? facts.head().address().ip() : null;
            case STREAM -> String.valueOf(facts.request() != null && facts.request().stream());
            default -> facts.head().assumedTag(name) != null ? facts.head().assumedTag(name) : declared(name, caller);
        };
    }

    @Override
    public @Nullable String alias() {
        return Objects.equals(model, servedModel) ? null : model;
    }

    RequestTags withoutAddress() {
        return new RequestTags(facts, model, servedModel, false);
    }

    /** The values of {@code record-tags}. */
    public Map<String, String> recorded() {
        List<String> names = facts.snapshot().config().recordTags();
        if (names.isEmpty()) {
            return Map.of();
        }
        Map<String, String> values = valuesOf(names.stream());
        values.replaceAll((name, value) -> shortened(value));
        return values;
    }

    /** Those that have one. */
    Map<String, String> valuesOf(Stream<String> names) {
        Map<String, String> values = new LinkedHashMap<>();
        names.forEach(name -> values.computeIfAbsent(name, this::get));
        return values;
    }

    /** Keeps what a caller sends from filling the memory of records that wait to be written. */
    public static String shortened(String value) {
        return value.length() <= MAX_RECORDED_CHARS
                ? value
                : value.substring(0, value.offsetByCodePoints(0, value.codePointCount(0, MAX_RECORDED_CHARS) - 1))
                        + "…";
    }

    private @Nullable String declared(String name, @Nullable Caller caller) {
        for (TagSource source : facts.snapshot().config().tags().getOrDefault(name, List.of())) {
            String value = switch (source.kind()) {
                case HEADER -> facts.head().headerText(source.name());
                case QUERY -> facts.head().query(source.name());
                case CLAIM -> caller == null ? null : caller.claims().get(source.name());
                case BODY -> facts.request() == null ? null : facts.request().valueAt(source.name());
            };
            if (value != null && !value.isEmpty()) {
                return value;
            }
        }
        return null;
    }
}
