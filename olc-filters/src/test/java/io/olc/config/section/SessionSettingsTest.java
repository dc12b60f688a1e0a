package io.olc.config.section;

import static io.olc.config.TextSource.POOL;
import static io.olc.config.TextSource.parse;
import static io.olc.config.TextSource.problems;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.TextMatcher;
import io.olc.model.settings.SessionConfig;
import io.olc.model.settings.SessionConfig.History;
import io.olc.model.settings.WindowConfig;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionSettingsTest {
    private static final String FILE = POOL + "tags: {chat: {body: /user}, auth: {header: X-Api-Key}}\n";

    private static SessionConfig sessions(String settings) {
        return parse(FILE + "sessions: {" + settings + "}").sessions();
    }

    @Test
    void byDefaultTheWindowIsStaticAndNoHistoryIsKept() {
        assertThat(parse(FILE).sessions()).isNull();
        var window = new WindowConfig(300_000, WindowConfig.NEVER_SHRINKS, 300_000, 300_000, 300_000, 3_600_000);
        assertThat(sessions(""))
                .isEqualTo(sessions("history: false"))
                .isEqualTo(new SessionConfig(null, null, Map.of(), window, 10_000, null, null));
        assertThat(sessions("window: 2h").window().ttlMillis()).isEqualTo(7_200_000);
    }

    @Test
    void everySettingIsRead() {
        assertThat(sessions("""
                tag: chat, match: {model: m}, window: 10s, messages: 9, tokens: 2k, shrink-above: 3, min-window: 1s,
                  max-window: 20s, grow-after: 7s, ttl: 30s,
                  history: {max-size: 16MiB, max-tenant-size: 2GiB, on-failure: local}"""))
                .isEqualTo(new SessionConfig(
                        null,
                        "chat",
                        Map.of("model", new TextMatcher.Exact("m")),
                        new WindowConfig(10_000, 3, 1_000, 20_000, 7_000, 30_000),
                        9,
                        2_000L,
                        new History(16L << 20, 2L << 30, true)));
        assertThat(sessions("header: X-Chat").header()).isEqualTo("X-Chat");
    }

    @Test
    void oneDynamicSettingBringsDefaultsForTheOthers() {
        assertThat(sessions("shrink-above: 7").window())
                .isEqualTo(new WindowConfig(300_000, 7, 60_000, 1_800_000, 120_000, 3_600_000));
        assertThat(sessions("messages: 20, min-window: 1m").window().shrinkAbove())
                .isEqualTo(10);
        assertThat(sessions("grow-after: 1m").window().shrinkAbove()).isEqualTo(50);
    }

    @Test
    void historyHasCapsByDefault() {
        assertThat(sessions("history: true").history()).isEqualTo(new History(1L << 20, 256L << 20, false));
        assertThat(sessions("history: {max-tenant-size: 1kB}").history()).isEqualTo(new History(1_000, 1_000, false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            sessions: {header: X-Chat, tag: chat}                      | give only one
            sessions: {tag: caht}                                      | did you mean "chat"
            sessions: {tag: auth}                                      | API keys
            sessions: {header: authorization}                          | API keys
            sessions: {messages: 100001}                               | from 1 to 100000
            sessions: {min-window: 6m}                                 | longer than window
            sessions: {max-window: 4m}                                 | shorter than window
            sessions: {window: 2h, ttl: 1h}                            | shorter than window
            sessions: {window: 30, ttl: 1m}                            | a duration
            sessions: {history: maybe}                                 | true or false
            sessions: {history: {max-size: 17MiB}}                     | to 16MiB
            sessions: {history: {max-size: 2kB, max-tenant-size: 1kB}} | less than max-size
            sessions: {history: {on-failure: allow}}                   | one of deny, local
            rules: {name: sessions, admission: deny}                   | is reserved
            """)
    void aMistakeIsNamedOnce(String line, String expected) {
        assertThat(problems(FILE + line)).singleElement().asString().contains(expected);
    }
}
