package io.olc.app.gateway.call;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.decision.Snapshot;
import io.olc.limit.LimitStore;
import io.olc.model.ManualClock;
import io.olc.notify.Notices;
import io.olc.notify.QuotaUse;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class NotifyTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(40, 10));
    private final ScriptedBackend hook = rig.backend();

    private String file(String per) {
        return """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tenants: {a: {keys: [sk-a]}}
                tags: {user: {header: X-User}, token: {header: X-Token}}
                record-tags: [user]
                notify: {url: '%s/hook?key=secret'}
                rules: [{name: budget, per: [%s], limits: [{tokens: 201, reset: month, warn-at: 70%%}]}]
                """.formatted(backend.url(), hook.url(), per);
    }

    private static void call(TestGateway gateway, int times) {
        for (int i = 0; i < times; i++) {
            gateway.send(chat("'max_tokens':10")
                    .key("sk-a")
                    .header("X-User", "<!channel> `@all")
                    .header("X-Token", "hunter2"));
            gateway.awaitIdle();
        }
        gateway.bean(QuotaUse.class).tick();
        gateway.bean(Notices.class).send();
    }

    private List<String> texts() {
        return hook.calls().stream()
                .map(post ->
                        JsonMapper.shared().readTree(post.body()).get("text").asString())
                .toList();
    }

    @Test
    void theWarningAndTheEndArePostedOnceAPeriodThroughARestart() {
        hook.always(post -> post.answer(200, "ok"));
        TestGateway gateway = rig.ownGateway(file("tenant"), beans -> {});
        call(gateway, 2);
        assertThat(texts()).isEmpty();
        call(gateway, 1);
        gateway.restart();
        call(gateway, 1);
        assertThat(gateway.metrics().series())
                .containsEntry("olc_quota_used_ratio{rule=\"budget\",tenant=\"a\"}", 200.0 / 201);
        assertThat(texts()).hasSize(1);
        call(gateway, 2);
        gateway.restart();
        call(gateway, 2);

        assertThat(texts())
                .containsExactly(
                        "The quota of rule `budget` for tenant `a` has reached 74%: 150 of 201 tokens used. It resets at 2030-02-01T00:00:00Z.",
                        "The quota of rule `budget` for tenant `a` is spent: 200 of 201 tokens used. It resets at 2030-02-01T00:00:00Z.");
        assertThat(hook.calls().get(0).target()).isEqualTo("/hook?key=secret");
        gateway.clock().advance(Duration.ofDays(31));
        call(gateway, 3);
        assertThat(texts()).hasSize(3);
    }

    @Test
    void replicasPostEachNoticeOnceBetweenThem() {
        hook.always(post -> post.answer(200, "ok"));
        String yaml = "redis: {url: '%s'}\n"
                        .formatted(rig.closing(TestRedis.standalone()).url())
                + file("tenant");
        List<TestGateway> replicas = Stream.generate(
                        () -> rig.ownGateway(yaml, beans -> beans.removeBeanDefinition(ManualClock.class.getName())))
                .limit(2)
                .toList();

        for (int i = 0; i < 10; i++) {
            call(replicas.get(i % 2), 1);
        }

        assertThat(texts())
                .satisfiesExactly(
                        first -> assertThat(first).contains("has reached"),
                        last -> assertThat(last).contains("is spent"));
    }

    @Test
    void aFailingHookIsTriedTenTimesAndCallersTextStaysText() {
        hook.always(post -> post.answer(500, "{}"));
        TestGateway gateway = rig.gateway(file("user, token"));
        call(gateway, 3);
        call(gateway, 0);
        assertThat(texts()).hasSize(1);
        for (int i = 0; i < 12; i++) {
            gateway.clock().advance(Duration.ofMinutes(10));
            call(gateway, 0);
        }

        assertThat(texts())
                .hasSize(10)
                .allSatisfy(text -> assertThat(text).contains("user `?!channel? ?@all`", "token `sha256:"));
        assertThat(hook.calls().get(0).body()).doesNotContain("hunter2");
        assertThat(gateway.counted("olc_notices_total", "result=dropped")).isEqualTo(1);
    }

    @Test
    void aRefusalByTheDaysQuotaDoesNotAnnounceTheEndOfTheMonths() {
        hook.always(post -> post.answer(200, "ok"));
        TestGateway gateway = rig.ownGateway(
                file("tenant")
                        .replace(
                                "{tokens: 201, reset: month, warn-at: 70%}",
                                "{tokens: 220, reset: month}, {requests: 4, reset: day}"),
                beans -> {});

        call(gateway, 5);

        assertThat(texts()).singleElement().asString().contains("4 of 4 requests");
    }

    @ParameterizedTest
    @ValueSource(strings = {"allow", "deny"})
    void aNoticeThatFindsRedisAwayWaitsForIt(String onFailure) {
        hook.always(post -> post.answer(hook.calls().size() == 1 ? 500 : 200, "{}"));
        TestRedis redis = rig.closing(TestRedis.standalone());
        Relay relay = rig.closing(new Relay(redis.port()));
        TestGateway gateway = rig.ownGateway(
                "redis: {url: '%s', on-failure: %s}\n".formatted(redis.url(relay), onFailure) + file("tenant"),
                beans -> {});
        Notices notices = gateway.bean(Notices.class);
        call(gateway, 3);
        assertThat(texts()).hasSize(1);

        relay.stall();
        gateway.clock().advance(Duration.ofSeconds(3));
        notices.send();
        assertThat(texts()).hasSize(1);
        relay.resume();

        eventually(() -> {
            notices.send();
            assertThat(texts()).hasSize(2);
        });
    }

    @Test
    void aReadingFromTheEndOfAPeriodIsNotPostedForTheNext() {
        hook.always(post -> post.answer(200, "ok"));
        var monthEnds = new AtomicBoolean(true);
        TestGateway gateway = rig.ownGateway(
                file("tenant").replace("70%", "10%"),
                beans -> beans.registerBean(
                        Notices.class,
                        () -> {
                            LiveConfig config = beans.getBean(LiveConfig.class);
                            ManualClock clock = beans.getBean(ManualClock.class);
                            // It first asks for the file just after a quota was read.
                            Supplier<Snapshot> late = () -> {
                                clock.advance(Duration.ofDays(monthEnds.getAndSet(false) ? 1 : 0));
                                return config.get();
                            };
                            return new Notices(
                                    late,
                                    beans.getBean(LimitStore.class),
                                    () -> false,
                                    clock,
                                    new SimpleMeterRegistry());
                        },
                        bean -> bean.setPrimary(true)));
        gateway.clock().advance(Duration.ofDays(30));

        call(gateway, 1);
        assertThat(texts()).isEmpty();
        call(gateway, 1);

        assertThat(texts()).hasSize(1);
    }

    @Test
    void aHookThatHangsHoldsUpNoCall() {
        TestGateway gateway = rig.gateway(file("tenant"));
        for (int i = 0; i < 3; i++) {
            gateway.send(chat("'max_tokens':10").key("sk-a"));
        }
        BackendCall post = hook.next();

        assertThat(gateway.send(chat("'max_tokens':10").key("sk-a")).status()).isEqualTo(200);
        post.answer(200, "ok");
        eventually(() ->
                assertThat(gateway.counted("olc_notices_total", "result=sent")).isEqualTo(1));
    }
}
