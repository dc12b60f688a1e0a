package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufAllocator;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.web.server.WebFilter;

/** The checks that follow every test can fail. */
class WatchdogsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String FILE = "pools: {main: {endpoints: [%s], models: [m]}}";

    @Test
    void blockingTheGatewaysEventLoopIsReported() {
        WebFilter blocking = (exchange, chain) -> {
            LockSupport.parkNanos(1);
            return chain.filter(exchange);
        };
        rig.ownGateway(FILE.formatted(rig.unreachable()), beans -> beans.registerBean(WebFilter.class, () -> blocking))
                .send(Request.get("/"));

        assertThatThrownBy(Watchdogs::failOnReports).hasMessageContaining("Blocking call");
    }

    @Test
    void aLeakedBufferIsReported() throws InterruptedException {
        ByteBufAllocator.DEFAULT.directBuffer(1).touch("leaked on purpose");
        Watchdogs.lookForLeaks();

        assertThatThrownBy(Watchdogs::failOnReports).hasMessageContaining("leaked on purpose");
    }
}
