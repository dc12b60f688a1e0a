package io.olc.bench.stock;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import reactor.core.publisher.Mono;

/** Its routes come from the command line. */
@SpringBootApplication(proxyBeanMethods = false)
public final class StockGateway {
    /** The profile for a route with a RequestRateLimiter. */
    public static final String LIMITED = "limited";

    private StockGateway() {}

    @Bean
    @Profile(LIMITED)
    static KeyResolver byApiKey() {
        return exchange -> Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("Authorization"));
    }

    public static void main(String[] args) {
        SpringApplication.run(StockGateway.class, args);
    }
}
