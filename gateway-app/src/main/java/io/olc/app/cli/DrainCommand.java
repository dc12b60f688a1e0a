package io.olc.app.cli;

import io.olc.app.admin.DrainRequest;
import io.olc.boot.EndpointDrains.Status;
import java.io.PrintWriter;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "drain",
        sortOptions = false,
        description = "Sends no new call to a model server, from any replica, and returns when it has none left.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class DrainCommand implements Callable<Integer> {
    private static final long POLL_MILLIS = 200;

    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "ENDPOINT", description = "Its URL as the status page shows it, or its host and port.")
    private String endpoint;

    @Option(names = "--undo", description = "Puts it back in use.")
    private boolean undo;

    @Mixin
    private AdminClient admin;

    @Override
    public Integer call() throws InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        Status status = admin.post("/api/drain", new DrainRequest(endpoint, undo), Status.class);
        String said = "";
        while (status.calls() > 0 || status.awaitedReplicas() > 0 || status.redisAway()) {
            String awaited = status.redisAway()
                    ? "Waiting for Redis, through which the other replicas are told."
                    : status.awaitedReplicas() > 0
                            ? "Replicas that have yet to confirm: " + status.awaitedReplicas()
                            : "Calls still running: " + status.calls();
            if (!awaited.equals(said)) {
                out.println(awaited);
                out.flush();
                said = awaited;
            }
            Thread.sleep(POLL_MILLIS);
            status = admin.get("/api/drain", Map.of("endpoint", status.endpoint()), Status.class);
            if (status.drained() == undo) {
                throw new CommandException(
                        "Meanwhile " + status.endpoint() + " was " + (undo ? "drained." : "put back."));
            }
        }
        out.println(status.endpoint() + (undo ? " is back in use." : " is drained, and has no calls."));
        return 0;
    }
}
