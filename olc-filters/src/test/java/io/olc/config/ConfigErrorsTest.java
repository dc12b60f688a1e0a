package io.olc.config;

import static io.olc.config.TextSource.POOL;
import static io.olc.config.TextSource.SECRET;
import static io.olc.config.TextSource.problems;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.config.source.FileSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigErrorsTest {
    @Test
    void reportsEveryProblemInLineOrder() {
        assertThat(problems("""
                rules:
                  - name: r
                    per: tenat
                    limits: {tokens: lots, reset: monht}
                pools:
                  llama:
                    endpoint: http://vllm
                mode: shadow
                mode: off
                """))
                .map(Problem::toString)
                .containsExactly(
                        "olc.yaml:3: rules.per: \"tenat\" does not name a tag; did you mean \"tenant\"?",
                        "olc.yaml:4: rules.limits.tokens: \"lots\" is not a count, such as 100000, 100_000, 100k or 1.5M",
                        "olc.yaml:4: rules.limits.reset: \"monht\" is not one of hour, day, week, month, never; did you mean \"month\"?",
                        "olc.yaml:7: pools.llama: \"endpoint\" is an unknown key; did you mean \"endpoints\"?"
                                + " (known: endpoints, models, api-key, timeouts, stream-usage, concurrency, max-wait, targets, kv-tokens, heartbeat, tls, allow-fields, share-cache)",
                        "olc.yaml:9: \"mode\" is repeated; it is first on line 8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listen: 8080                         | is not host:port
            listen: 0.0.0.0:65536                | is not host:port
            listen: 0.0.0.0:9090                 | both use port 9090
            admin: {listen: "0.0.0.0:8080"}      | both use port 8080
            mode: ${KEY}                         | "${KEY}" is not one of
            mode: ${UNSET}                       | UNSET is not set
            mode: ${UNSET:-off}                  | without the shell's dash
            mode: ${UNSET                        | expected ${NAME}
            mode: ${file:missing}                | cannot read missing: no such file
            mode: !include other.yaml            | YAML tags are not supported
            mode: [off]                          | expected one value, found a list
            rules:                               | has no value
            time-zone: Europe/Berlim             | did you mean "Europe/Berlin"
            usage-log: false                     | is not stdout, off or a path
            trusted-proxies: 10.0.0.0/33         | is not an IP address or a range
            max-body: 2GiB                       | from 1B to 1GiB
            drain: 30                            | a duration with a unit
            tenants:                             | is empty
            tenants: {}                          | is empty
            tenants: {"a-**": {}}                | is not a glob
            tenants: {"a-[0-9]*": {}}            | is not a glob
            tenants: {"a-*": {keys: [sk-a]}}     | a key belongs to one
            tenants: {a: {keys: [{key: k, expires: 2030-02-30}]}} | is not a date
            tenants: {a: {keys: [{key: k, expires: 30d}]}}        | is not a date
            tenants: {a: {keys: []}}             | must not be empty
            tenants: {a: {keys: "${UNSET:}"}}    | the key is empty
            tenants: {a: {keys: [${KEY}]}}       | put "${...}" in quotes
            tenants: {a: {keys: *sk-s3cret}}     | starts with * in quotes
            tenants: {a: {keys: Bearer sk-s3cret}}            | without spaces
            tenants: {a: {keys: {sha256: sk-s3cret}}}         | 64 hex digits
            tenants: {a: {keys: {key: k, sk-s3cret: id}}}     | unknown key
            tenants: {a: {keys: sk-s3cret}, b: {keys: "${KEY}"}}   | the same key is already on line 2
            tenants: {a: {keys: [{id: x, key: a}, {id: x, key: b}]}} | "x" is already a key's id
            tenants: {"a\\tb": {keys: k}}        | is not a name
            tags: {model: {header: X}}           | "model" is reserved
            tags: {u: {body: user}}              | is not a JSON pointer
            tags: {u: {header: X, query: x}}     | give only one
            record-tags: user                    | does not name a tag
            routes: {id: default, uri: http://a, predicates: Path=/}  | is reserved
            routes: {id: r, uri: olc://lama, predicates: Path=/}      | did you mean "llama"
            routes: {id: r, uri: http://a/v1, predicates: Path=/}     | ignores its URL's path
            routes: {id: r, uri: http://a, predicates: /v1/**}        | expected Name=arguments
            routes: {id: r, uri: http://a}                            | needs "predicates"
            rules: {name: r}                                          | does nothing
            rules: [{name: r, admission: deny}, {name: r, admission: deny}] | already a rule
            """)
    void refusesSettings(String line, String message) {
        assertOneProblem(POOL + line, 2, message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            match: {tenant: serch}               | did you mean "search"
            match: {tenant: {not: anonymous}}    | does not name a tenant
            match: {key: sk-s3cret}              | does not name a key's id
            match: {route: whisper}              | does not name a route
            match: {modle: a}                    | did you mean "model"
            match: {model: []}                   | must not be empty
            match: {path: v1/chat}               | starts with /
            match: {path: /v2/rerank}            | is a synonym, which rules see as /v1/rerank
            match: {ip: localhost}               | is not an IP address
            match: {stream: maybe}               | true or false
            match: {model: {regex: "(?=a)"}}     | RE2
            match: {model: {regex: "((a{999}){999}){999}"}} | multiply to at most
            per: [ip, ip]                        | listed twice
            limits: {tokens: 0, every: 1s}       | from 1 to 10^15
            limits: {tokens: 1.5, every: 1s}     | a whole number
            limits: {tokens: 1.000, every: 1s}   | is not a count
            limits: {tokens: 1e16, every: 1s}    | from 1 to 10^15
            limits: {tokens: 1,000, every: 1s}   | a comma ends a value
            limits: {tokens: 1, every: 1M}       | minutes or months
            limits: {tokens: 1, every: 367d}     | from 1ms to 366d
            limits: {tokens: 1}                  | needs one of every, reset
            limits: {tokens: 1, every: 1s, reset: day}      | give only one
            limits: {tokens: 1, requests: 1, every: 1s}     | give only one
            limits: {tokens: 1, reset: day, burst: 2}       | applies to a rate
            limits: {concurrency: 1, every: 1s}             | does not apply to concurrency
            limits: [{tokens: 1, every: 1m}, {tokens: 2, every: 60s}]   | already has a limit
            limits: {concurrency: 1, overrides: {search: 2}}            | needs "per"
            per: tenant, limits: {concurrency: 1, overrides: {serch: 2}}         | did you mean "search"
            per: key, limits: {concurrency: 1, overrides: {sk-s3cret: 2}}        | does not name a key's id
            per: model, limits: {concurrency: 1, overrides: {llama-*: 2}}        | an exact value
            per: [tenant, model], limits: {concurrency: 1, overrides: {search: 2}}   | of the form tenant/model
            per: [model, tenant], limits: {concurrency: 1, overrides: {a/b/c: 2}}    | does not name a tenant
            """)
    void refusesRules(String settings, String message) {
        assertOneProblem(
                POOL + "tenants: {search: {keys: k}}\nrules: {name: r, admission: allow, " + settings + "}",
                3,
                message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            endpoints: vllm:8000                    | must start with http:// or https://
            endpoints: http://my_vllm:8000          | underscore
            endpoints: http://me:sk-s3cret@vllm     | no user, password
            endpoints: "http://vllm?key=sk-s3cret"  | no user, password
            endpoints: http://vllm:99999            | port from 1 to 65535
            endpoints: [http://a, http://a:80/v1]   | listed twice
            endpoints: http://a, models: m*         | is not an exact name
            """)
    void refusesPools(String settings, String message) {
        assertOneProblem("pools:\n  a: {endpoints: http://a, models: m}\n  b: {" + settings + "}", 3, message);
    }

    @Test
    void refusesToRecordCredentials() {
        assertOneProblem(POOL + "tags: {u: {header: authorization}}\nrecord-tags: u", 3, "API keys");
    }

    @Test
    void refusesFilesThatServeNothing() {
        assertOneProblem("# nothing\n", 0, "the file is empty");
        assertOneProblem("pools: {}", 0, "needs pools or routes");
        assertOneProblem("just words", 0, "expected \"key: value\" entries");
    }

    @Test
    void refusesYamlPastItsLimits() {
        var laughs = new StringBuilder("a0: &a0 [x]\n");
        for (int i = 1; i < 10; i++) {
            laughs.append("a%s: &a%s [%s]\n".formatted(i, i, ("*a" + (i - 1) + ", ").repeat(9)));
        }
        assertOneProblem(laughs.toString(), 0, "with its aliases written out");
        assertOneProblem("pools: &self {<<: *self}", 1, "more than 32 levels");
        assertOneProblem("[".repeat(100), 0, "Nesting Depth");
        assertOneProblem(POOL + "#".repeat(250_001), 2, "longer than 250000");
        assertOneProblem(POOL + "mode: \0", 2, "U+0000");
    }

    @Test
    void saysWhyAFileCannotBeRead(@TempDir Path dir) throws IOException {
        assertUnreadable(dir, "is a directory, not a file");
        assertUnreadable(dir.resolve("missing"), "no such file");
        assertUnreadable(
                Files.write(dir.resolve("latin"), new byte[] {'#', (byte) 0xe9, '\n'}),
                "is not UTF-8 text; save it as UTF-8");
        assertUnreadable(
                Files.write(dir.resolve("big"), new byte[FileSource.MAX_BYTES + 1]),
                "is larger than the limit of 8 MiB");
    }

    private static void assertUnreadable(Path path, String message) {
        assertThatThrownBy(() -> TextSource.READER.read(new FileSource(path))).hasMessage(path + ": " + message);
    }

    private static void assertOneProblem(String file, int line, String message) {
        List<Problem> problems = problems(file);
        assertThat(problems).hasSize(1);
        assertThat(problems.get(0).message()).contains(message).doesNotContain(SECRET);
        assertThat(problems.get(0).line()).isEqualTo(line);
    }
}
