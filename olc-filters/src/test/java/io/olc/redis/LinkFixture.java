package io.olc.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.testing.TestRedis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** Opens links, records what they log, and closes everything after each test. */
abstract class LinkFixture {
    static final Duration TIMEOUT = Duration.ofSeconds(2);
    static final Script COUNT = Script.ofSource("return tostring(redis.call('INCR', KEYS[1]))");

    final List<String> logged = new CopyOnWriteArrayList<>();
    final AtomicInteger recoveries = new AtomicInteger();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @BeforeEach
    void recordLog() {
        var appender = new AppenderBase<ILoggingEvent>() {
            @Override
            protected void append(ILoggingEvent event) {
                logged.add(event.getFormattedMessage());
            }
        };
        appender.start();
        Logger logger = (Logger) LoggerFactory.getLogger(RedisLink.class.getPackageName());
        logger.addAppender(appender);
        opened.push(() -> logger.detachAppender(appender));
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    RedisLink started(String url, Path ca, Duration timeout) {
        RedisLink link =
                closing(new RedisLink(new RedisConfig(new Secret(url), timeout, RedisConfig.OnFailure.LOCAL, 1, ca)));
        link.onRecovery(recoveries::incrementAndGet);
        link.start();
        return link;
    }

    RedisLink connected(TestRedis redis) {
        return healthy(started(redis.url(), redis.ca(), TIMEOUT));
    }

    RedisLink connected(String url, Duration timeout) {
        return healthy(started(url, null, timeout));
    }

    /** Also waits for the listeners, which run just after a breaker closes. */
    static RedisLink healthy(RedisLink link) {
        until(() -> link.loop().submit(() -> !link.degraded()).get());
        return link;
    }

    static void assertRefusedAtStart(RedisLink link, String cause) {
        until(() -> link.misconfigurationAtStart() != null);
        assertThat(link.misconfigurationAtStart()).contains(cause);
    }

    void untilLogged(String text) {
        until(() -> logged.stream().anyMatch(line -> line.contains(text)));
    }

    static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(15))
                .until(condition);
    }

    static String key(int tag) {
        return "olc:1:{" + tag + "}:count";
    }

    static byte[] keyBytes(int tag) {
        return key(tag).substring("olc:".length()).getBytes(UTF_8);
    }

    static Mono<byte[]> run(RedisLink link, Script script, int tag, Duration timeout) {
        return link.run(script, new byte[][] {keyBytes(tag)}, new byte[0][], timeout);
    }

    static int count(RedisLink link, int tag) {
        return Integer.parseInt(new String(run(link, COUNT, tag, TIMEOUT).block(), UTF_8));
    }
}
