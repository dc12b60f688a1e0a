package io.olc.bench.rig;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** One run's temporary directory and child processes. Closing it, or interrupting the run, ends them all. */
public final class BenchRig implements AutoCloseable {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private final Path directory = Files.createTempDirectory("olc-bench");
    private final Deque<Child> children = new ConcurrentLinkedDeque<>();
    private final Set<Integer> ports = new HashSet<>();
    private final List<String> jvmOptions;
    private final List<String> olc;

    /** Every JVM that it starts gets these options. */
    public BenchRig(List<String> jvmOptions) throws IOException {
        this(jvmOptions, List.of());
    }

    /** @param olc the command that stands for {@code olc}, or none for the jar with the same options */
    public BenchRig(List<String> jvmOptions, List<String> olc) throws IOException {
        this.olc = olc;
        this.jvmOptions = jvmOptions;
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** One in which {@code olc} is another build. */
    public static BenchRig ofJar(List<String> jvmOptions, Path jar) throws IOException {
        var olc = new ArrayList<>(List.of(JAVA));
        olc.addAll(jvmOptions);
        olc.addAll(List.of("-jar", jar.toAbsolutePath().toString()));
        return new BenchRig(jvmOptions, olc);
    }

    /** A path in the checkout. */
    public static Path checkout(String path) {
        return Path.of(Objects.requireNonNull(System.getProperty("olc.root"), "run this through bin/bench"), path);
    }

    /** Fails, naming each of these programs that is not installed. */
    public static void require(List<String> programs) {
        List<String> path = List.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator));
        List<String> missing = programs.stream()
                .filter(program -> path.stream().noneMatch(dir -> Files.isExecutable(Path.of(dir, program))))
                .toList();
        if (!missing.isEmpty()) {
            throw new BenchFailure("This benchmark needs " + String.join(", ", missing) + " on the PATH.");
        }
    }

    public Path file(String name) {
        return directory.resolve(name);
    }

    public Path write(String name, String text) throws IOException {
        return Files.writeString(file(name), text);
    }

    /** A loopback address that nothing listens on, and that this rig has not given out. */
    public URI freeAddress() throws IOException {
        while (true) {
            try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                if (ports.add(socket.getLocalPort())) {
                    return URI.create("http://127.0.0.1:" + socket.getLocalPort());
                }
            }
        }
    }

    public Child start(String name, List<String> command) throws IOException {
        var child = new Child(name, command, directory);
        children.push(child);
        return child;
    }

    /** Confines every thread of a process to these CPUs. */
    public void pin(ProcessHandle process, int... cpus) throws IOException, InterruptedException {
        start("taskset", List.of("taskset", "--all-tasks", "--pid", "--cpu-list", cpuList(cpus), "" + process.pid()))
                .awaitOutput();
    }

    /** The command, confined to these CPUs from its start, so that it sizes its threads for them. */
    public static List<String> on(List<String> command, int... cpus) {
        return Stream.concat(Stream.of("taskset", "--cpu-list", cpuList(cpus)), command.stream())
                .toList();
    }

    private static String cpuList(int... cpus) {
        return IntStream.of(cpus).mapToObj(Integer::toString).collect(Collectors.joining(","));
    }

    /** Starts the JDK that runs the benchmark. */
    public Child startJava(String name, List<String> arguments) throws IOException {
        var command = new ArrayList<String>();
        command.add(JAVA);
        command.addAll(jvmOptions);
        command.addAll(arguments);
        return start(name, command);
    }

    /** Starts the shipped jar. */
    public Child startOlc(String name, List<String> arguments) throws IOException {
        if (!olc.isEmpty()) {
            return start(name, Stream.concat(olc.stream(), arguments.stream()).toList());
        }
        String jar = checkout("gateway-app/target/olc-gateway.jar").toString();
        return startJava(
                name, Stream.concat(Stream.of("-jar", jar), arguments.stream()).toList());
    }

    @Override
    public synchronized void close() {
        while (!children.isEmpty()) {
            children.pop().kill();
        }
        try {
            FileSystemUtils.deleteRecursively(directory);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
