package io.olc.bench.overhead;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Rig;
import io.olc.bench.rig.Tokens;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;

/** The gateway as a peer. Its speed counts only while its charges are exact. */
final class MeteredProxy implements Proxy {
    private final Gateway gateway;
    private Tokens owed = Tokens.NONE;

    MeteredProxy(Rig rig, List<Backend> backends) throws IOException, InterruptedException {
        gateway = Gateway.start(rig, backends);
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
    public void served(Tokens tokens) throws IOException, InterruptedException {
        owed = owed.plus(tokens);
        if (!Poll.until(Duration.ofSeconds(5), () -> gateway.charged().equals(owed))) {
            throw process().failure("charged " + gateway.charged() + " where the backends served " + owed);
        }
    }
}
