package io.olc.bench.stock;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Its routes come from the command line. */
@SpringBootApplication(proxyBeanMethods = false)
public final class StockGateway {
    private StockGateway() {}

    public static void main(String[] args) {
        SpringApplication.run(StockGateway.class, args);
    }
}
