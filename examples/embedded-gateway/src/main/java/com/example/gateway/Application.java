package com.example.gateway;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class Application {
    public static void main(String[] arguments) {
        SpringApplication.run(Application.class, arguments);
    }

    /** The other route is in application.yaml. */
    @Bean
    RouteLocator catalog(RouteLocatorBuilder builder, @Value("${backend}") String backend) {
        return builder.routes()
                .route("catalog", route -> route.path("/catalog")
                        .filters(filters -> filters.setPath("/v1/models"))
                        .uri(backend))
                .build();
    }
}
