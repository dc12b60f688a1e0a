package io.olc.model;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class TextMatcherTest {
    @Property(seed = "1", tries = 3000)
    void globAgreesWithItsRegex(
            @ForAll @Chars({'a', '/', '*'}) @StringLength(max = 5) String glob,
            @ForAll @Chars({'a', '/'}) @StringLength(max = 6) String value) {
        assertThat(TextMatcher.of(glob).matches(value)).isEqualTo(value.matches(glob.replace("*", ".*")));
    }

    @Example
    void rangesHoldOnlyTheirOwnAddresses() {
        assertThat(Cidr.parse("192.0.2.0/24").matches("192.0.2.77")).isTrue();
        assertThat(Cidr.parse("192.0.2.0/24").matches("192.0.3.1")).isFalse();
        assertThat(Cidr.parse("192.0.2.0/24").matches("2001:db8::1")).isFalse();
        assertThat(Cidr.parse("2001:db8::/32").matches("2001:db8::1")).isTrue();
        assertThat(Cidr.parse("10.0.0.1").matches("localhost")).isFalse();
    }

    @Example
    void onlyNegationMatchesAMissingValue() {
        assertThat(TextMatcher.of("*").matches(null)).isFalse();
        assertThat(new TextMatcher.Not(TextMatcher.of("*")).matches(null)).isTrue();
    }
}
