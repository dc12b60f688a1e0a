package io.olc.app.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.olc.app.cli.Olc;
import io.olc.app.deploy.Helm;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Io;
import io.olc.app.rig.OlcProcess;
import io.olc.app.rig.Rig;
import io.olc.model.Digests;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;

/**
 * Where one page's commands are typed, in order. A command that needs a cluster, a database or a container engine, or takes
 * minutes, is only checked.
 */
final class Terminal {
    static final String POOL = "pools: {llama: {endpoints: http://vllm-0:8000}}\n";
    private static final Pattern SECRET = Pattern.compile("--from-literal=(\\w+)=(.+)");

    private final Path directory;
    private final Servers servers;
    private final Shell shell;
    private final Map<String, String> secrets = new HashMap<>(Map.of("SEARCH_KEY", Servers.KEY));
    private String secretName = "";
    private String manifests = "";
    private String lastScript = "";

    Terminal(Rig rig, Path directory) {
        this.directory = directory;
        servers = new Servers(rig, directory);
        write("olc.yaml", POOL);
        write("vllm-key.txt", "a-backend-key\n");
        shell = rig.closing(new Shell(
                directory,
                Map.of("REGISTRY", "registry.example", "SEARCH_KEY", Servers.KEY, "DATABASE_URL", "litellm"),
                this::execute));
    }

    /** Every command must succeed. */
    String run(String script) {
        lastScript = script;
        saveLogsFor(script);
        return shell.run("set -e\n" + script);
    }

    String runAgain() {
        return run(lastScript);
    }

    /** For commands that are judged by what they print. */
    String transcribe(String script) {
        saveLogsFor(script);
        return shell.run("set +e\n" + script);
    }

    private void saveLogsFor(String script) {
        if (script.contains("--from-log") || script.contains("olc replay")) {
            servers.saveUsageLogs();
        }
    }

    Path write(String name, String text) {
        return Io.get(() -> Files.writeString(directory.resolve(name), text));
    }

    private String read(String name) {
        return Io.get(() -> Files.readString(directory.resolve(name)));
    }

    private String execute(List<String> command) {
        List<String> arguments = command.subList(1, command.size());
        switch (command.get(0)) {
            case "olc" -> {
                return olc(arguments);
            }
            case "curl" -> {
                return curl(arguments);
            }
            case "helm" -> {
                return helm(arguments);
            }
            case "psql" -> {
                // The query is not run. This is the line that it gives for one of LiteLLM's keys.
                return "- {\"id\":\"old\",\"tenant\":\"search\",\"sha256\":\"%s\"}\n"
                        .formatted(Digests.sha256Hex(Servers.KEY));
            }
            case "kubectl" -> kubectl(arguments);
            case "docker" -> docker(arguments);
            case "mvn" -> maven(arguments);
            default -> script(command.get(0), arguments);
        }
        return "";
    }

    private String olc(List<String> arguments) {
        var parsed =
                Olc.commandLine().parseArgs(arguments.toArray(String[]::new)).subcommand();
        switch (arguments.get(0)) {
            case "demo" -> {
                OlcProcess demo = servers.startGateway(arguments);
                if (parsed.hasMatchedOption("--agents")) {
                    assertThat(demo.awaitPrinted("\n +\\d+ s +[1-9].* s +[1-9].*\n")
                                    .group())
                            .doesNotContain("failed");
                    return "";
                }
                // The calls that it suggests are part of the manual. The first is on the page too.
                String suggested =
                        demo.awaitPrinted("(?s)Hold a session.*Ctrl-C").group();
                String calls = String.join(
                        "\n",
                        suggested
                                .lines()
                                .filter(line -> line.matches(" +(curl|-d) .*"))
                                .toList());
                try (Shell other = new Shell(
                        Io.get(() -> Files.createTempDirectory(directory, "other")), Map.of(), this::execute)) {
                    assertThat(other.run("set -e\n" + calls))
                            .contains("x-olc-session-window", "\"turns\":1", "olc_tokens_total");
                }
            }
            case "replay" -> {
                // The page's draft is the last file that it showed.
                write("draft.yaml", read("olc.yaml"));
                return Cli.olc(arguments.stream().map(this::located).toArray(String[]::new))
                        .text();
            }
            case "mock" -> servers.startMock(arguments);
            case "serve" -> {
                if (parsed.hasMatchedOption("--config")) {
                    servers.serve(filled(read(parsed.matchedOptionValue("--config", "")))
                            .replace("keys-file: keys.yaml", "keys-file: " + located("keys.yaml")));
                } else {
                    servers.startGateway(arguments);
                }
            }
            default -> {
                Stream<String> admin =
                        parsed.hasMatchedOption("--from-log") ? Stream.of() : Stream.of("--admin", servers.adminUrl());
                return Cli.olc(Stream.concat(arguments.stream().map(this::located), admin)
                                .toArray(String[]::new))
                        .text();
            }
        }
        return "";
    }

    private String curl(List<String> arguments) {
        List<String> command = new ArrayList<>(List.of("curl", "-q", "-sS", "--noproxy", "*", "--max-time", "60"));
        command.addAll(List.of("--write-out", "%{http_code}"));
        for (int i = 0; i < arguments.size(); i++) {
            String word = arguments.get(i);
            if (word.equals("-H") || word.equals("-d")) {
                command.addAll(List.of(word, arguments.get(++i)));
            } else {
                command.add(word.matches("-[iNs]+") ? word : servers.urlFor(word));
            }
        }
        String printed = succeed(command);
        assertThat(printed).matches("(?s).*(200|Rule 'try-me'.*429)");
        return printed.substring(0, printed.length() - 3);
    }

    private String helm(List<String> arguments) {
        assertThat(arguments.get(0)).isIn("install", "upgrade", "template");
        Helm.Result result = Helm.run(
                "",
                Stream.concat(Stream.of("template"), arguments.stream().skip(1).map(this::located))
                        .toArray(String[]::new));
        assertThat(result.exit()).as(result.err()).isZero();
        manifests = result.out();
        return manifests;
    }

    private void kubectl(List<String> arguments) {
        if (String.join(" ", arguments).startsWith("create secret generic ")) {
            secretName = arguments.get(3);
            secrets.clear();
            for (String literal : arguments.subList(4, arguments.size())) {
                Matcher secret = SECRET.matcher(literal);
                assertThat(secret.matches()).as(literal).isTrue();
                secrets.put(secret.group(1), secret.group(2));
            }
        } else if (arguments.get(0).equals("apply")) {
            assertThat(Page.REPOSITORY.resolve(arguments.get(2))).isRegularFile();
        } else {
            assertThat(arguments.get(0)).isEqualTo("port-forward");
            assertThat(manifests)
                    .containsPattern("kind: Deployment\nmetadata:\n  name: "
                            + arguments.get(1).replace("deployment/", "") + "\n");
            assertThat(manifests).contains(secretName);
            arguments.stream().skip(2).forEach(port -> assertThat(manifests).contains("containerPort: " + port));
            Map<String, Map<String, Object>> values = new Yaml().load(filled(read("values.yaml")));
            values.get("config").remove("admin");
            servers.serve(new Yaml().dump(values.get("config")));
        }
    }

    private static void docker(List<String> arguments) {
        assertThat(arguments.get(0)).isIn("build", "push", "run");
        int image = arguments.indexOf("registry.example/olc-gateway:0.1.0");
        assertThat(image).as("the image in %s", arguments).isPositive();
        if (arguments.get(0).equals("run")) {
            Olc.commandLine().parseArgs(arguments.stream().skip(image + 1L).toArray(String[]::new));
        }
    }

    private void maven(List<String> arguments) {
        // With this option Maven parses the others, and builds nothing.
        succeed(Stream.concat(Stream.of("mvn", "--version"), arguments.stream()).toList());
        for (int i = 0; i < arguments.size(); i++) {
            if (List.of("-pl", "-f").contains(arguments.get(i))) {
                assertThat(Page.REPOSITORY.resolve(arguments.get(i + 1)).resolve("pom.xml"))
                        .exists();
            }
        }
        if (arguments.contains("spring-boot:run")) {
            // The example has tests of its own. Here the page's rules stand in front of a route of that name.
            servers.serve(read("olc.yaml") + """
                    routes: [{id: catalog, uri: "http://mock:8000", predicates: [Path=/catalog], filters: [SetPath=/v1/models]}]
                    """);
        }
    }

    /** The bench module checks the arguments of bin/bench. */
    private static void script(String name, List<String> arguments) {
        assertThat(Page.REPOSITORY.resolve(name)).isExecutable();
        succeed(List.of("bash", "-n", Page.REPOSITORY.resolve(name).toString()));
        if (name.equals("bin/fuzz")) {
            arguments.stream()
                    .skip(1)
                    .forEach(target -> assertThat(Page.REPOSITORY
                                    .resolve("olc-filters/src/test/resources/fuzz")
                                    .resolve(target))
                            .isDirectory());
        }
    }

    private String filled(String yaml) {
        return Pattern.compile("\\$\\{(\\w+)}")
                .matcher(yaml)
                .replaceAll(name -> secrets.computeIfAbsent(name.group(1), unset -> fail("Nothing sets " + unset)));
    }

    /** The reader's files and the checkout's are in one directory for the reader, and in two here. */
    private String located(String word) {
        if (word.startsWith("helm/")) {
            return Page.REPOSITORY.resolve(word).toString();
        }
        return Files.isRegularFile(directory.resolve(word))
                ? directory.resolve(word).toString()
                : word;
    }

    private static String succeed(List<String> command) {
        return Io.get(() -> {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue())
                    .as("%s: %s", command, printed)
                    .isZero();
            return printed;
        });
    }
}
