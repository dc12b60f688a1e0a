package io.olc.bench.overhead;

import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;

/** The gateway as a peer. Its speed counts only while its charges are exact. */
public class MeteredProxy implements Proxy {
    final Gateway gateway;
    TokenTotals owed = TokenTotals.NONE;

    public MeteredProxy(Gateway gateway) {
        this.gateway = gateway;
    }

    @Override
    public URI url() {
        return gateway.url();
    }

    @Override
    public Child process() {
        return gateway.process();
    }

    @Override
    public void served(TokenTotals tokens) throws IOException, InterruptedException {
        owed = owed.plus(tokens);
        if (!Poll.until(Duration.ofSeconds(5), () -> gateway.charged().equals(owed))) {
            throw process().failure("charged " + gateway.charged() + " where the backends served " + owed);
        }
    }
}
