package io.olc.bench.overhead;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The proxies that are compared. */
enum Peer {
    NGINX("nginx with limit_req and limit_conn"),
    STOCK("stock Spring Cloud Gateway with Prometheus, no filter"),
    TUNED("Spring Cloud Gateway with its optional work switched off"),
    GATEWAY("OLC Gateway with a key, three limits, metrics and usage log"),
    POOL_ROUTE("the same, on a declared olc:// route with two filters"),
    URL_ROUTE("the same, on a declared http:// route with two filters"),
    BASELINE("the baseline jar, on its default routes");

    final String title;

    Peer(String title) {
        this.title = title;
    }

    Proxy start(BenchRig rig, List<Backend> backends) throws IOException, InterruptedException {
        return switch (this) {
            case NGINX -> PlainProxy.nginx(rig, backends);
            case STOCK -> PlainProxy.stock(rig, backends);
            case TUNED -> PlainProxy.tuned(rig, backends);
            case POOL_ROUTE -> declared(rig, backends, backend -> "olc://" + backend.model());
            case URL_ROUTE -> declared(rig, backends, backend -> backend.url().toString());
            case GATEWAY, BASELINE -> {
                Gateway gateway = Gateway.start(rig, backends, 2, Gateway.RULES + Flood.RULE);
                Flood.spendAllowance(gateway);
                yield new MeteredProxy(gateway);
            }
        };
    }

    private static Proxy declared(BenchRig rig, List<Backend> backends, Function<Backend, String> uri)
            throws IOException, InterruptedException {
        String routes = backends.stream()
                .map(backend ->
                        "  - {id: %1$s, uri: '%2$s', predicates: ['Header=%3$s, %1$s'], filters: ['AddRequestHeader=X-A, a', 'AddResponseHeader=X-B, b']}\n"
                                .formatted(backend.model(), uri.apply(backend), PlainProxy.MODEL_HEADER))
                .collect(Collectors.joining());
        return new MeteredProxy(Gateway.start(rig, backends, 1, Gateway.RULES + "routes:\n" + routes));
    }
}
