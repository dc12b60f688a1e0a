package io.olc.decision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.olc.model.RefusedException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CanonicalPathTest {
    @ParameterizedTest
    @CsvSource({
        "/,/,/",
        "/v1/models,/v1/models,/v1/models",
        "//v1/./x/%2e%2E/%65mbeddings/,/v1/embeddings,/v1/embeddings",
        "/docs/,/docs,/docs/",
        "/a%20b/%c3%a9,/a b/é,/a%20b/%C3%A9",
        "/%252e%252e,/%2e%2e,/%252e%252e",
        "/.well-known/a+b,/.well-known/a+b,/.well-known/a+b"
    })
    void hasOneSpelling(String raw, String text, String encoded) {
        assertThat(CanonicalPath.of(raw))
                .isEqualTo(new CanonicalPath(text, encoded))
                .isEqualTo(CanonicalPath.of(encoded));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/..", "/a/../../b", "/a%2Fb", "/a%5cb", "/a;b", "/a%3Bb", "/a%00", "/a%0a"})
    void refusesWhatServersReadDifferently(String raw) {
        assertThatExceptionOfType(RefusedException.class).isThrownBy(() -> CanonicalPath.of(raw));
    }
}
