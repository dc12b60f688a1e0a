package com.example.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.event.RefreshRoutesEvent;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.test.web.reactive.server.WebTestClient.ResponseSpec;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

@ExtendWith(OutputCaptureExtension.class)
class ApplicationTest {
    private static final String ANSWER = """
            {"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 400, "completion_tokens": 600}}""";

    private static DisposableServer backend;
    private static ConfigurableApplicationContext application;
    private static WebTestClient client;

    @BeforeAll
    static void start(@TempDir Path state) {
        backend = HttpServer.create()
                .host("127.0.0.1")
                .handle((request, response) -> request.receive()
                        .then()
                        .then(response.header("content-type", "application/json")
                                .sendString(Mono.just(ANSWER))
                                .then()))
                .bindNow();
        application = SpringApplication.run(
                Application.class,
                "--server.port=0",
                "--spring.reactor.netty.shutdown-quiet-period=0s",
                "--backend=http://127.0.0.1:" + backend.port(),
                "--state-dir=" + state);
        client = WebTestClient.bindToServer()
                .baseUrl("http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port"))
                .responseTimeout(Duration.ofSeconds(20))
                .build();
    }

    @AfterAll
    static void stop() {
        backend.disposeNow();
        application.close();
    }

    private static ResponseSpec get(String path) {
        return client.get().uri(path).exchange();
    }

    private static ResponseSpec chat(String customer) {
        return client.post()
                .uri("/v1/chat/completions")
                .header("X-Customer", customer)
                .bodyValue("{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"Hello\"}]}")
                .exchange();
    }

    @Test
    void aRouteFromABeanIsLimited() {
        for (int i = 0; i < 3; i++) {
            get("/catalog").expectStatus().isOk();
        }
        get("/catalog").expectStatus().isEqualTo(429).expectHeader().valueEquals("x-olc-rule", "browsing");
    }

    @Test
    void aRouteFromTheYamlIsMeteredAndANewPlanKeepsWhatWasSpent() {
        String customer = "${odd}: name";
        chat(customer).expectHeader().valueEquals("x-ratelimit-limit-requests", "600").expectBody(String.class).isEqualTo(ANSWER);
        chat(customer).expectStatus().isEqualTo(429);

        application.getBean(Plans.class).dailyTokens().put(customer, 2000L);

        await().until(() -> chat(customer).expectBody().returnResult().getStatus().is2xxSuccessful());
        chat(customer).expectStatus().isEqualTo(429);
        await().untilAsserted(() -> get("/actuator/metrics/olc.tokens")
                .expectBody()
                .jsonPath("$.measurements[0].value")
                .isEqualTo(2000.0));
    }

    @Test
    void theApplicationKeepsItsControllersErrorPagesAndActuator() {
        get("/plans/acme").expectBody(String.class).isEqualTo("1000000");
        get("/actuator/health").expectStatus().isOk();
        for (String missing : List.of("/plans/nobody", "/nothing")) {
            get(missing).expectStatus().isNotFound().expectBody().jsonPath("$.path").isEqualTo(missing);
        }
        client.get()
                .uri("/nothing")
                .accept(MediaType.TEXT_HTML)
                .exchange()
                .expectHeader()
                .contentTypeCompatibleWith(MediaType.TEXT_HTML);
    }

    @Test
    void aRuleThatLosesItsRouteIsReported(CapturedOutput output) {
        RouteDefinition chat =
                application.getBean(GatewayProperties.class).getRoutes().get(0);
        assertThat(output).doesNotContain("matches no route");
        try {
            rename(chat, "talk");
            await().untilAsserted(() -> assertThat(output).contains("Rule 'plans' matches no route"));
        } finally {
            rename(chat, "chat");
        }
    }

    private static void rename(RouteDefinition route, String id) {
        route.setId(id);
        application.publishEvent(new RefreshRoutesEvent(route));
    }
}
