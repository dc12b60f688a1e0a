package io.olc.config.section;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.RouteConfig.Step;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads a route's predicates or filters, in either of Spring Cloud Gateway's forms. */
enum StepsReader {
    PREDICATES("[A-Za-z]+=.*"),
    // Filters without arguments are bare names, such as PreserveHostHeader; POST and Search are arguments.
    FILTERS("[A-Za-z]+=.*|Retry|[A-Z][a-z]+[A-Z][A-Za-z]+");

    private static final Pattern NAMED_GROUP = Pattern.compile("\\(\\?<(\\w+)>");

    private final Pattern shortcut;

    StepsReader(String shortcut) {
        this.shortcut = Pattern.compile(shortcut, Pattern.DOTALL);
    }

    List<Step> read(Value all) {
        List<Step> steps = new ArrayList<>();
        for (Value item : all.isFlow() ? rejoined(all.items()) : all.items()) {
            item.read(value -> value.isMapping() ? expanded(value) : shortcut(value))
                    .ifPresent(steps::add);
        }
        return List.copyOf(steps);
    }

    /** YAML splits {@code [AddRequestHeader=X-Via, olc]} at the comma, where the writer meant one filter. */
    private List<Value> rejoined(List<Value> items) {
        List<Value> joined = new ArrayList<>();
        for (int start = 0, end = 1; start < items.size(); start = end++) {
            Value first = items.get(start);
            if (first.node() instanceof ScalarNode scalar
                    && scalar.isPlain()
                    && scalar.getValue().contains("=")) {
                while (end < items.size() && isArgument(items.get(end))) {
                    end++;
                }
                String text =
                        items.subList(start, end).stream().map(Value::written).collect(joining(","));
                Node whole =
                        new ScalarNode(Tag.STR, text, scalar.getStartMark(), scalar.getEndMark(), ScalarStyle.PLAIN);
                joined.add(first.at(whole));
            } else {
                joined.add(first);
            }
        }
        return joined;
    }

    private boolean isArgument(Value item) {
        return item.isScalar()
                && !item.isBlank()
                && !shortcut.matcher(item.written()).matches();
    }

    private Step shortcut(Value value) {
        String text =
                value.placeholders().fill(value, regexGroups(List.of(value))).strip();
        if (text.indexOf('=') <= 0 && (this == PREDICATES || !text.matches("\\w+"))) {
            throw value.fail("expected Name=arguments, such as Path=/v1/audio/** or StripPrefix=1");
        }
        // The framework splits a predicate in just the same way.
        var definition = new FilterDefinition(text);
        String name = String.valueOf(definition.getName()).strip();
        return new Step(name, Collections.unmodifiableMap(definition.getArgs()), value.line());
    }

    private static Step expanded(Value value) {
        Section step = value.section("name", "args");
        Optional<String> name = step.require("name", Scalars::nonEmpty);
        Optional<Map<String, String>> args =
                step.has("args") ? step.get("args", StepsReader::args) : Optional.of(Map.of());
        return new Step(name.orElseThrow(Skipped::new), args.orElseThrow(Skipped::new), value.line());
    }

    private static Map<String, String> args(Value all) {
        Map<String, Value> leaves = new LinkedHashMap<>();
        all.entries().forEach(entry -> flatten(entry.key().written(), entry.value(), leaves));
        Set<String> groups = regexGroups(leaves.values());
        Map<String, String> args = new LinkedHashMap<>();
        leaves.forEach((key, leaf) ->
                leaf.read(value -> value.placeholders().fill(value, groups)).ifPresent(text -> args.put(key, text)));
        if (args.size() < leaves.size()) {
            throw new Skipped();
        }
        return Collections.unmodifiableMap(args);
    }

    /** Names the leaves as Spring's binder does in a map of strings: {@code backoff.factor}, {@code methods.0}. */
    private static void flatten(String key, Value value, Map<String, Value> leaves) {
        if (value.isScalar()) {
            Value first = leaves.putIfAbsent(key, value);
            if (first != null) {
                value.report("is already set on line " + first.line());
            }
        } else if (value.isMapping()) {
            value.entries().forEach(entry -> flatten(key + "." + entry.key().written(), entry.value(), leaves));
        } else {
            List<Value> items = value.items();
            for (int i = 0; i < items.size(); i++) {
                flatten(key + "." + i, items.get(i), leaves);
            }
        }
    }

    /** Beside {@code (?<segment>...)}, <code>${segment}</code> means that group and not an environment variable. */
    private static Set<String> regexGroups(Collection<Value> values) {
        return values.stream()
                .filter(value -> !value.isBlank())
                .flatMap(value -> NAMED_GROUP.matcher(value.written()).results())
                .map(group -> group.group(1))
                .collect(toSet());
    }
}
