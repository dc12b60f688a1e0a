package io.olc.rule;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.re2j.Pattern;
import io.olc.model.Cidr;
import io.olc.model.TextMatcher;
import io.olc.model.settings.Mode;
import io.olc.model.settings.RuleConfig;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RuleIndexTest {
    private static final List<String> TAGS = List.of("tenant", "model", "user", "ip");
    private static final List<String> PIECES = List.of("a", "b", "ab", "-", "😀", "a".repeat(70));
    private static final List<String> REGEX_PIECES = List.of(
            "a",
            "b",
            "ab",
            "ab?",
            "b*",
            "a{0,2}",
            "-",
            "|",
            "(a|b)",
            "(a|-)?",
            "[(a|b)]",
            ".*",
            "(?i)",
            "A",
            "^",
            "b\\Q\\E?",
            "\\|");
    private static final List<String> ADDRESSES = List.of(
            "10.0.0.1",
            "10.0.8.1",
            "10.1.0.1",
            "11.0.0.1",
            "200.1.2.3",
            "255.255.255.255",
            "::ffff:10.0.0.1",
            "::1",
            "a00::1",
            "2001:db8::1",
            "2001:DB8:0::2",
            "2001:db9::1",
            "fe80::1",
            "ffff::1");

    private final Random random = new Random(7);

    private <T> T any(List<T> values) {
        return values.get(random.nextInt(values.size()));
    }

    private String text(List<String> pieces, int most) {
        return Stream.generate(() -> any(pieces))
                .limit(random.nextInt(most + 1))
                .collect(Collectors.joining());
    }

    private TextMatcher anyMatcher() {
        return switch (random.nextInt(8)) {
            case 0 -> TextMatcher.of(text(PIECES, 2) + "*" + text(PIECES, 2));
            case 1 -> TextMatcher.of(text(PIECES, 1) + "*" + text(PIECES, 1) + "*" + text(PIECES, 1));
            case 2 -> new TextMatcher.Not(anyMatcher());
            case 3 -> new TextMatcher.AnyOf(List.of(anyMatcher(), anyMatcher()));
            case 4, 5 -> new TextMatcher.Regex(Pattern.compile(text(REGEX_PIECES, 4)));
            case 6 -> {
                String address = any(ADDRESSES);
                yield Cidr.parse(address + "/" + random.nextInt(address.contains(".") ? 33 : 129));
            }
            default -> TextMatcher.of(text(PIECES, 2));
        };
    }

    private <T> Map<String, T> someTags(int percent, Supplier<T> value) {
        Map<String, T> tags = new HashMap<>();
        TAGS.stream().filter(tag -> random.nextInt(100) < percent).forEach(tag -> tags.put(tag, value.get()));
        return tags;
    }

    private static RuleSet compile(List<Map<String, TextMatcher>> matches) {
        List<RuleConfig> configs = IntStream.range(0, matches.size())
                .mapToObj(i -> new RuleConfig(
                        "r" + i,
                        matches.get(i),
                        List.of(),
                        false,
                        null,
                        null,
                        null,
                        List.of(),
                        false,
                        Duration.ZERO,
                        false))
                .toList();
        return new RuleSet(configs, Mode.ENFORCE, ZoneOffset.UTC, signal -> Double.NaN, null);
    }

    @Test
    void findsWhatAPlainScanFindsInTheSameOrder() {
        List<Map<String, TextMatcher>> matches = Stream.generate(() -> someTags(30, this::anyMatcher))
                .limit(1500)
                .toList();
        RuleSet rules = compile(matches);
        for (int call = 0; call < 500; call++) {
            Map<String, String> tags = someTags(85, () -> random.nextInt(3) == 0 ? any(ADDRESSES) : text(PIECES, 3));
            List<Integer> scanned = IntStream.range(0, matches.size())
                    .filter(i -> matches.get(i).entrySet().stream()
                            .allMatch(test -> test.getValue().matches(tags.get(test.getKey()))))
                    .boxed()
                    .toList();
            assertThat(rules.matching(tags::get).stream().map(Rule::position).toList())
                    .as("%s", tags)
                    .isEqualTo(scanned);
        }
    }

    @Test
    void answersTheSameAfterMoreValuesThanItRemembers() {
        RuleSet rules = compile(List.of(Map.of("model", TextMatcher.of("*7"))));
        for (int i = 0; i < 3 * TagIndex.MAX_REMEMBERED; i++) {
            int model = i % (TagIndex.MAX_REMEMBERED + 100);
            assertThat(rules.matching(tag -> "m" + model)).hasSize(model % 10 == 7 ? 1 : 0);
        }
    }
}
