package io.olc.app.fleet;

import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import io.olc.model.Clock;
import java.nio.file.Path;
import java.util.Map;

/** Serves the file in the first argument, with a wall clock that is off by the milliseconds in the second. */
public final class SkewedGateway {
    private SkewedGateway() {}

    private record SkewedClock(long skewMillis) implements Clock {
        @Override
        public long epochMillis() {
            return Clock.SYSTEM.epochMillis() + skewMillis;
        }

        @Override
        public long nanos() {
            return Clock.SYSTEM.nanos();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        GatewayServer server = GatewayServer.start(
                new FileSource(Path.of(args[0])),
                new ConfigReader(Map.of()),
                context -> context.registerBean(Clock.class, () -> new SkewedClock(Long.parseLong(args[1]))));
        Runtime.getRuntime().addShutdownHook(new Thread(server::close));
        Thread.currentThread().join();
    }
}
