package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of the {@code olc} command in this process. */
public record Cli(int exit, String out, String err) {
    public static Cli olc(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Olc.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new Cli(exit, out.toString(), err.toString());
    }

    /** @param arguments split at spaces */
    public static Cli ask(TestGateway gateway, String arguments) {
        return olc(Stream.concat(
                        Stream.of(arguments.split(" ", -1)),
                        Stream.of("--admin", gateway.adminUrl().toString()))
                .toArray(String[]::new));
    }

    public String text() {
        assertThat(exit).as(err).isZero();
        return out;
    }

    public JsonNode json() {
        return JsonMapper.shared().readTree(text());
    }

    public void assertFails(int expectedExit, String... words) {
        assertThat(err).contains(words).doesNotContain("\tat ");
        assertThat(exit).isEqualTo(expectedExit);
    }
}
