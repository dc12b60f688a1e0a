package io.olc.bench.rig;

import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.core.io.ClassPathResource;

/** async-profiler, attached to a child JVM. */
public final class Profiler {
    /** Without these, inlined methods are blamed on their callers. */
    public static final List<String> JVM_OPTIONS = List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints");

    private final Path library;
    private final Child jvm;

    public Profiler(BenchRig rig, Child jvm) throws IOException {
        String platform = System.getProperty("os.arch").equals("aarch64") ? "linux-arm64" : "linux-x64";
        var resource = new ClassPathResource(platform + "/libasyncProfiler.so");
        library = rig.file("libasyncProfiler.so");
        // A JVM may have loaded it already.
        if (Files.notExists(library)) {
            Files.write(library, resource.getContentAsByteArray());
        }
        this.jvm = jvm;
    }

    /** Samples by CPU timer, which needs no privilege and counts kernel time under the system call that spent it. */
    public void start() throws IOException {
        send("start,event=ctimer,interval=1ms");
    }

    /** Records every wait for a lock that another thread holds. */
    public void startOnLocks() throws IOException {
        send("start,lock=0");
    }

    /** Writes a line for each stack, with the nanoseconds that it waited. */
    public void stopOnLocks(Path collapsedStacks) throws IOException {
        send("stop,collapsed,total,file=" + collapsedStacks);
    }

    /** Writes a line for each stack, with its number of samples. */
    public void stop(Path collapsedStacks) throws IOException {
        send("stop,collapsed,file=" + collapsedStacks);
    }

    private void send(String command) throws IOException {
        try {
            VirtualMachine target = VirtualMachine.attach(Long.toString(jvm.pid()));
            try {
                target.loadAgentPath(library.toString(), command);
            } finally {
                target.detach();
            }
        } catch (AttachNotSupportedException | AgentLoadException | AgentInitializationException e) {
            throw jvm.failure("could not be profiled (" + e + ")");
        }
    }
}
