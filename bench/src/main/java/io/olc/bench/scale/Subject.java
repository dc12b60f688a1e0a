package io.olc.bench.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;

/** A company's gateway, and the calls that its users send in turn. */
final class Subject {
    private static final TokenTotals ONE_KILOBYTE_CALL = new TokenTotals(184, 16);
    private static final Pattern ANSWERED = Pattern.compile("(?m)^answered (\\d+)$");
    private static final Pattern RELOADED = Pattern.compile("is in force .* after (\\d+) ms of work");
    private static final Pattern HEAP_TOTAL = Pattern.compile("(?m)^Total +\\d+ +(\\d+)");

    /** @param workMillis to read, compile and swap, by the gateway's log */
    record Reload(double workMillis, double writeToEffectMillis) {}

    final Gateway gateway;
    private final BenchRig rig;
    private final Company company;
    private final Backend backend;
    private final int loadCpu;
    private long calls;
    private long callsAtLap;
    private Duration cpuAtLap = Duration.ZERO;

    Subject(BenchRig rig, Company company, Backend backend, int loadCpu) throws IOException, InterruptedException {
        this(rig, company, company.yaml(backend), backend, loadCpu);
    }

    Subject(BenchRig rig, Company company, String yaml, Backend backend, int loadCpu)
            throws IOException, InterruptedException {
        this.rig = rig;
        this.company = company;
        this.backend = backend;
        this.loadCpu = loadCpu;
        gateway = Gateway.serve(rig, yaml);
    }

    long calls() {
        return calls;
    }

    /** Fails unless every call is answered with 200. */
    void run(int seconds, long mostCalls) throws IOException, InterruptedException {
        finish(start(seconds, mostCalls));
    }

    void run(int seconds) throws IOException, InterruptedException {
        run(seconds, Integer.MAX_VALUE);
    }

    /** CPU microseconds a call since the last lap. That takes in the sweeps and saves that follow a run. */
    double lap() {
        Duration cpu = gateway.process().cpuTime();
        double each = cpu.minus(cpuAtLap).toNanos() / 1e3 / (calls - callsAtLap);
        cpuAtLap = cpu;
        callsAtLap = calls;
        return each;
    }

    private Child start(int seconds, long mostCalls) throws IOException {
        Path script = rig.write("scale.lua", resource("overhead/load.lua") + resource("scale/users.lua"));
        Path body = rig.write("body.json", ChatBody.UNSTREAMED.json(backend.model(), ONE_KILOBYTE_CALL));
        int limit = seconds + 60;
        var command = new ArrayList<String>();
        List.of("taskset", "--cpu-list", loadCpu, "wrk", "-t1", "-c64", "-d" + limit, "--timeout", limit, "-s", script)
                .forEach(word -> command.add(word.toString()));
        List.of(gateway.url() + ChatBody.PATH, "--", body, mostCalls, seconds)
                .forEach(word -> command.add(word.toString()));
        List.of(Company.KEY_START, company.keys(), company.users(), calls)
                .forEach(word -> command.add(word.toString()));
        return rig.start("wrk", command);
    }

    private void finish(Child wrk) throws IOException, InterruptedException {
        wrk.awaitOutput();
        calls += printed(wrk, ANSWERED);
    }

    private static String resource(String name) throws IOException {
        return new ClassPathResource("io/olc/bench/" + name).getContentAsString(UTF_8);
    }

    /** Speed counts only while the charges are exact. */
    void checkCharges() throws IOException, InterruptedException {
        var owed = new TokenTotals(calls * ONE_KILOBYTE_CALL.input(), calls * ONE_KILOBYTE_CALL.output());
        if (!Poll.until(Duration.ofSeconds(5), () -> gateway.charged().equals(owed))) {
            throw gateway.process().failure("charged " + gateway.charged() + " for calls worth " + owed);
        }
    }

    /** Adds a rule to the file, and waits until that is in force. */
    Reload reload() throws IOException, InterruptedException {
        Child process = gateway.process();
        int before = numbers(process, RELOADED).size();
        long start = System.nanoTime();
        String rule = "  - {name: added-%d, match: {model: retired-%<d}, admission: deny}\n".formatted(before);
        Files.writeString(gateway.config(), rule, StandardOpenOption.APPEND);
        if (!Poll.until(Duration.ofSeconds(30), () -> numbers(process, RELOADED).size() > before)) {
            throw process.failure("did not reload its file");
        }
        return new Reload((double) numbers(process, RELOADED).get(before), (System.nanoTime() - start) / 1e6);
    }

    Reload reloadUnderLoad() throws IOException, InterruptedException {
        Child wrk = start(3, Integer.MAX_VALUE);
        Reload reload = reload();
        finish(wrk);
        return reload;
    }

    /** After a full collection. */
    long liveHeapBytes() throws IOException, InterruptedException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Child histogram = rig.start("jcmd", List.of(jcmd, "" + gateway.process().pid(), "GC.class_histogram"));
        histogram.awaitOutput();
        return printed(histogram, HEAP_TOTAL);
    }

    private static long printed(Child process, Pattern number) throws IOException {
        List<Long> found = numbers(process, number);
        if (found.isEmpty()) {
            throw process.failure("printed nothing like " + number);
        }
        return found.get(0);
    }

    private static List<Long> numbers(Child process, Pattern number) throws IOException {
        return number.matcher(process.output())
                .results()
                .map(found -> Long.valueOf(found.group(1)))
                .toList();
    }
}
