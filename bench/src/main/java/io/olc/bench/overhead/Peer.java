package io.olc.bench.overhead;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Rig;
import java.io.IOException;
import java.util.List;

/** The proxies that are compared. */
enum Peer {
    NGINX("nginx with limit_req and limit_conn"),
    STOCK("stock Spring Cloud Gateway with Prometheus, no filter"),
    TUNED("Spring Cloud Gateway with its optional work switched off"),
    GATEWAY("OLC Gateway with a key, three limits, metrics and usage log");

    final String title;

    Peer(String title) {
        this.title = title;
    }

    Proxy start(Rig rig, List<Backend> backends) throws IOException, InterruptedException {
        return switch (this) {
            case NGINX -> PlainProxy.nginx(rig, backends);
            case STOCK -> PlainProxy.stock(rig, backends);
            case TUNED -> PlainProxy.tuned(rig, backends);
            case GATEWAY -> {
                Gateway gateway = Gateway.start(rig, backends, 2, Gateway.RULES + Flood.RULE);
                Flood.spendAllowance(gateway);
                yield new MeteredProxy(gateway);
            }
        };
    }
}
