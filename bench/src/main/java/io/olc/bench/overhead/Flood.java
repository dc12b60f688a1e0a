package io.olc.bench.overhead;

import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Http;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.http.HttpRequest;

/** A second tenant, whose calls the gateway refuses. */
final class Flood {
    static final String AUTHORIZATION = Gateway.authorization(1);

    /** Follows {@link Gateway#RULES}. */
    static final String RULE = "  - {name: flood, match: {tenant: team-1}, limits: {requests: 1, every: 1d}}\n";

    private Flood() {}

    /** With a call that costs no tokens. */
    static void spendAllowance(Gateway gateway) throws IOException, InterruptedException {
        String body = ChatBody.UNSTREAMED.json(Workload.CALLS.model, new TokenTotals(ChatBody.LEAST_INPUT_TOKENS, 1));
        Http.send(HttpRequest.newBuilder(gateway.url().resolve("/v1/messages/count_tokens"))
                .header("Authorization", AUTHORIZATION)
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    }
}
