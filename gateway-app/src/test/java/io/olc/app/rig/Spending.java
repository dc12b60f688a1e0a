package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;

/** What the limits have counted, reservations included, as opposed to what the records say. */
public record Spending(long requests, long tokens) {
    private static final long AMOUNT = 1_000_000_000;

    /** A file with the model {@code m}, and a route that no quota fits. More rules may follow it. */
    public static String file(URI backend) {
        return """
                pools:
                  main: {endpoints: ["%1$s"], models: [m]}
                routes:
                  - {id: ledger, uri: "%1$s", predicates: [Path=/ledger], metadata: {cost: 2B}}
                rules:
                  - name: ledger
                    limits: [{requests: 1B, reset: month}, {tokens: 1B, reset: month}]
                """.formatted(backend);
    }

    /** As {@link #file}, for a backend that is down, which no call then waits for. */
    public static String fileWithNoWait(URI backend) {
        return file(backend).replace("models: [m]", "models: [m], max-wait: {standard: 0s}");
    }

    /** Reads the headers of a refusal, which costs nothing but leaves a record. */
    public static Spending of(TestGateway gateway) {
        Response refusal = gateway.send(Request.get("/ledger"));
        assertThat(refusal.verdict()).isEqualTo("413 request_too_large");
        return new Spending(
                AMOUNT - Long.parseLong(refusal.header("x-ratelimit-remaining-requests")),
                AMOUNT - Long.parseLong(refusal.header("x-ratelimit-remaining-tokens")));
    }
}
