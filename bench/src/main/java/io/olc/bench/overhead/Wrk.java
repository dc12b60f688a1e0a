package io.olc.bench.overhead;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;

/** wrk, sending one workload from one CPU. Each method returns how many calls were answered. */
public final class Wrk {
    /** How long after its time a run's last calls may take. A cold JVM on a busy machine needs much of it. */
    private static final int GRACE_SECONDS = 60;

    private static final Pattern ANSWERED = Pattern.compile("^answered (\\d+)$", Pattern.MULTILINE);

    private final BenchRig rig;
    private final Workload workload;
    private final int cpu;
    private final Path script;

    public Wrk(BenchRig rig, Workload workload, int cpu) throws IOException {
        this.rig = rig;
        this.workload = workload;
        this.cpu = cpu;
        script = rig.write("load.lua", new ClassPathResource("load.lua", Wrk.class).getContentAsString(UTF_8));
    }

    /** Fails unless every call is answered whole, with 200. */
    public long send(URI server, int seconds) throws IOException, InterruptedException {
        return send(server, seconds, CallerKeys.ONE, workload.mostCalls());
    }

    long send(URI server, int seconds, CallerKeys callers, int mostCalls) throws IOException, InterruptedException {
        return run(command(server, seconds, callers, mostCalls));
    }

    /** Fails unless every call is answered with 429. */
    long flood(URI gateway, int seconds) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of("env", "EXPECTED_STATUS=429"));
        command(gateway, seconds, CallerKeys.ONE, workload.mostCalls())
                .forEach(word -> command.add(word.replace(Gateway.AUTHORIZATION, Flood.AUTHORIZATION)));
        return run(command);
    }

    private long run(List<String> command) throws IOException, InterruptedException {
        Child wrk = rig.start("wrk", BenchRig.on(command, cpu));
        Matcher answered = ANSWERED.matcher(wrk.awaitOutput());
        if (!answered.find()) {
            throw wrk.failure("had calls left unanswered");
        }
        return Long.parseLong(answered.group(1));
    }

    private List<String> command(URI server, int seconds, CallerKeys callers, int mostCalls) throws IOException {
        String limit = Integer.toString(seconds + GRACE_SECONDS);
        var command = new ArrayList<>(List.of("wrk", "--threads", "1"));
        command.addAll(List.of("--connections", Integer.toString(workload.connections)));
        command.addAll(List.of("--duration", limit, "--timeout", limit, "--script", script.toString()));
        command.addAll(List.of("--header", "Authorization: " + Gateway.AUTHORIZATION));
        command.addAll(List.of("--header", "Content-Type: application/json"));
        command.addAll(List.of("--header", PlainProxy.MODEL_HEADER + ": " + workload.model));
        command.addAll(List.of(server + ChatBody.PATH, "--"));
        command.add(rig.write("body.json", workload.body(seconds)).toString());
        command.addAll(List.of(Integer.toString(mostCalls), Integer.toString(seconds)));
        if (callers.count() > 1) {
            command.add(rig.write("callers.tsv", callers.lines()).toString());
        }
        return command;
    }
}
