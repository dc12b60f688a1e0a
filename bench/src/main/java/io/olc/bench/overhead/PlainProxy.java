package io.olc.bench.overhead;

import io.olc.app.mock.MockServer;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Redis;
import io.olc.bench.stock.StockGateway;
import io.olc.model.Clock;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.system.ApplicationHome;

/** A peer that reads no body, and so learns the model from a header. */
public record PlainProxy(URI url, Child process) implements Proxy {
    public static final String MODEL_HEADER = "X-Model";

    private static final String NGINX_LIMITS = """
            limit_req_zone $http_authorization zone=rate:1m rate=1000000r/s;
            limit_conn_zone $http_authorization zone=slots:1m;
            limit_req zone=rate burst=1000000 nodelay;
            limit_conn slots 10000;
            """;

    /** With limits that never refuse. */
    static Proxy nginx(BenchRig rig, List<Backend> backends) throws IOException, InterruptedException {
        String upstreams = backends.stream()
                .map(backend -> upstream(backend.model(), List.of(backend.url())))
                .collect(Collectors.joining());
        String models = backends.stream()
                .map(backend -> "%1$s %1$s;".formatted(backend.model()))
                .collect(Collectors.joining(" "));
        return nginx(rig, NGINX_LIMITS + upstreams + "map $http_x_model $pool { " + models + " }", "$pool");
    }

    /** With no limits. The endpoints take turns. */
    public static Proxy plainNginx(BenchRig rig, List<URI> endpoints) throws IOException, InterruptedException {
        return nginx(rig, upstream("pool", endpoints), "pool");
    }

    private static String upstream(String name, List<URI> endpoints) {
        return endpoints.stream()
                .map(endpoint -> "server " + endpoint.getAuthority() + "; ")
                .collect(Collectors.joining(
                        "", "upstream " + name + " { ", "keepalive 512; keepalive_requests 100000000; }\n"));
    }

    private static Proxy nginx(BenchRig rig, String settings, String pool) throws IOException, InterruptedException {
        URI url = rig.freeAddress();
        Path config = rig.write("nginx.conf", """
                daemon off;
                worker_processes 1;
                pid nginx.pid;
                error_log stderr;
                events { worker_connections 17000; }
                http {
                  access_log off;
                  client_body_temp_path temp; proxy_temp_path temp;
                  fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
                  keepalive_requests 100000000;
                  client_body_buffer_size 1m;
                  %s
                  server {
                    listen %s;
                    location = /ready { return 200; }
                    location / {
                      proxy_pass http://%s;
                      proxy_http_version 1.1;
                      proxy_set_header Connection "";
                      proxy_buffering off;
                    }
                  }
                }
                """.formatted(settings, url.getAuthority(), pool));
        Child process = rig.start("nginx", List.of("nginx", "-p", rig.file("") + "/", "-c", config.toString()));
        return new PlainProxy(url, process.awaitReady(url.resolve("/ready")));
    }

    public static Proxy stock(BenchRig rig, List<Backend> backends) throws IOException, InterruptedException {
        return stock(rig, urls(backends));
    }

    /** @param backends by model */
    public static Proxy stock(BenchRig rig, Map<String, URI> backends) throws IOException, InterruptedException {
        return stock(rig, backends, classPathWithoutOlc(), List.of());
    }

    private static Map<String, URI> urls(List<Backend> backends) {
        var urls = new LinkedHashMap<String, URI>();
        backends.forEach(backend -> urls.put(backend.model(), backend.url()));
        return urls;
    }

    static Proxy tuned(BenchRig rig, List<Backend> backends) throws IOException, InterruptedException {
        String gateway = "--spring.cloud.gateway.server.webflux.";
        return stock(
                rig,
                urls(backends),
                classPathWithoutOlc(),
                List.of(
                        gateway + "metrics.enabled=false",
                        gateway + "observability.enabled=false",
                        gateway + "route-filter-cache-enabled=true",
                        gateway + "predicate.weight.enabled=false",
                        gateway + "global-filter.adapt-cached-body.enabled=false",
                        gateway + "global-filter.remove-cached-body.enabled=false",
                        gateway + "global-filter.forward-path.enabled=false",
                        gateway + "global-filter.forward-routing.enabled=false",
                        "--management.observations.enable.http=false",
                        "--server.http2.enabled=false",
                        "--spring.netty.leak-detection=disabled"));
    }

    /** With a bucket in Redis for each caller, which never refuses. */
    static Proxy limitedStock(BenchRig rig, Backend backend, Redis redis) throws IOException, InterruptedException {
        String starter = Files.readString(BenchRig.checkout("bench/target/redis-starter-classpath"));
        String filter = "--spring.cloud.gateway.server.webflux.routes[0].filters[0].";
        return stock(
                rig,
                urls(List.of(backend)),
                classPathWithoutOlc() + File.pathSeparator + starter,
                List.of(
                        "--spring.profiles.active=" + StockGateway.LIMITED,
                        "--spring.data.redis.url=" + redis.url(),
                        filter + "name=RequestRateLimiter",
                        filter + "args[redis-rate-limiter.replenishRate]=1000000",
                        filter + "args[redis-rate-limiter.burstCapacity]=1000000"));
    }

    private static Proxy stock(BenchRig rig, Map<String, URI> backends, String classPath, List<String> settings)
            throws IOException, InterruptedException {
        URI url = rig.freeAddress();
        var arguments = new ArrayList<>(List.of(
                "-cp",
                classPath,
                StockGateway.class.getName(),
                "--server.address=" + url.getHost(),
                "--server.port=" + url.getPort(),
                "--management.endpoints.web.exposure.include=prometheus"));
        arguments.addAll(settings);
        int index = 0;
        for (var backend : backends.entrySet()) {
            String route = "--spring.cloud.gateway.server.webflux.routes[" + index++ + "].";
            arguments.add(route + "id=" + backend.getKey());
            arguments.add(route + "uri=" + backend.getValue());
            arguments.add(route + "predicates[0]=Header=" + MODEL_HEADER + "," + backend.getKey());
        }
        return new PlainProxy(url, rig.startJava("stock", arguments).awaitReady(url.resolve("/actuator/prometheus")));
    }

    /** The gateway's libraries, its native transport among them, without its own modules and their settings. */
    private static String classPathWithoutOlc() {
        List<File> own = Stream.of(Clock.class, MockServer.class)
                .map(type -> new ApplicationHome(type).getSource())
                .toList();
        var entries =
                new ArrayList<>(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        for (File module : own) {
            if (!entries.remove(module.getPath())) {
                throw new BenchFailure("Cannot take " + module + " off stock's class path.");
            }
        }
        return String.join(File.pathSeparator, entries);
    }
}
