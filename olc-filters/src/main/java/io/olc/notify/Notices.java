package io.olc.notify;

import io.micrometer.core.instrument.MeterRegistry;
import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.QuotaCalendar;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Clock;
import io.olc.model.Unit;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.Secret;
import io.olc.tenant.Fetcher;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Posts each quota's warning and end once. The right to post one is itself a quota of one request, so it holds across
 * replicas and restarts, and comes back if its replica dies.
 */
public final class Notices {
    private static final Logger log = LoggerFactory.getLogger(Notices.class);
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    /** A quota refuses calls before its last unit is gone. Below this share, a refusal shows only a large call. */
    private static final double NEARLY_SPENT = 0.9;

    /** The waits between them double, and come to about 17 minutes. */
    private static final int MAX_TRIES = 10;

    private static final long FIRST_WAIT_MILLIS = 2000;

    /** More than a clock is corrected by, and less than any period. */
    private static final long CLOCK_SLACK_MILLIS = 60_000;

    /** One that finds no place is considered again after its quota's next call. */
    private static final int MAX_PENDING = 1024;

    private static final int MAX_PENDING_PER_TENANT = 32;

    private static final class Pending {
        final Notice notice;
        final Counter right;
        final long periodEndMillis;
        int tries;
        long dueMillis;

        Pending(Notice notice, Counter right, long periodEndMillis) {
            this.notice = notice;
            this.right = right;
            this.periodEndMillis = periodEndMillis;
        }
    }

    /** By id, oldest first, so that a warning goes before its end. */
    private final Map<String, Pending> pending = new LinkedHashMap<>();

    private final Fetcher hook = new Fetcher(1 << 20, Duration.ofSeconds(5));
    private final Supplier<Snapshot> config;
    private final LimitStore store;
    private final BooleanSupplier redisAway;
    private final Clock clock;
    private final MeterRegistry registry;
    private volatile @Nullable String failure;

    public Notices(
            Supplier<Snapshot> config,
            LimitStore store,
            BooleanSupplier redisAway,
            Clock clock,
            MeterRegistry registry) {
        this.config = config;
        this.store = store;
        this.redisAway = redisAway;
        this.clock = clock;
        this.registry = registry;
        List.of("sent", "failed", "dropped").forEach(this::counter);
    }

    /** Why the last post failed; null if it did not. */
    public @Nullable String failure() {
        return config.get().config().notifyUrl() == null ? null : failure;
    }

    /** @param refusing whether this quota has just refused a call */
    void consider(Account account, Counter quota, Reading reading, boolean refusing) {
        GatewayConfig file = config.get().config();
        if (file.notifyUrl() == null) {
            return;
        }
        double ratio = reading.spentRatio();
        if (quota.limit().warnAt() > 0 && ratio >= quota.limit().warnAt()) {
            queue(Notice.Event.WARNING, account, quota, reading, file);
        }
        if (ratio >= (refusing ? NEARLY_SPENT : 1)) {
            queue(Notice.Event.SPENT, account, quota, reading, file);
        }
    }

    private void queue(Notice.Event event, Account account, Counter quota, Reading reading, GatewayConfig file) {
        Limit of = quota.limit();
        QuotaCalendar calendar = Objects.requireNonNull(of.calendar());
        QuotaCalendar.Period period = calendar.at(clock.epochMillis());
        String name = "quota:" + of.unit().word() + "-" + event.word() + ":" + calendar.word();
        var right = new Counter(
                new Limit(of.owner(), name, Limit.Kind.QUOTA, Unit.REQUESTS, 1, 1, 0, calendar, null),
                quota.tenant(),
                quota.values());
        Reading posted = store.peek(List.of(right), Tokens.NONE).join().get(0);
        boolean newPeriodSinceReading = posted.periodLeftMillis() - reading.periodLeftMillis() > CLOCK_SLACK_MILLIS;
        if (posted.spent() > 0 || newPeriodSinceReading) {
            return;
        }
        Notice notice = Notice.of(event, account, quota, reading, period, file);
        synchronized (pending) {
            if (pending.size() < MAX_PENDING
                    && pending.values().stream()
                                    .filter(it -> it.right.tenant().equals(quota.tenant()))
                                    .count()
                            < MAX_PENDING_PER_TENANT) {
                pending.putIfAbsent(notice.id(), new Pending(notice, right, period.endMillis()));
            }
        }
    }

    /** Call it each second. It blocks for as long as the hook takes. */
    public synchronized void send() {
        List<Pending> all;
        synchronized (pending) {
            all = List.copyOf(pending.values());
        }
        for (Pending next : all) {
            if (next.dueMillis <= clock.epochMillis() && !waitsForRedis(next) && isOver(next)) {
                synchronized (pending) {
                    pending.remove(next.notice.id());
                }
            }
        }
    }

    /** Without Redis, no replica can know that another has not posted it. */
    private boolean waitsForRedis(Pending next) {
        return next.right.limit().owner().shared() && redisAway.getAsBoolean();
    }

    /** Tries it once. */
    private boolean isOver(Pending next) {
        Secret url = config.get().config().notifyUrl();
        if (url == null || clock.epochMillis() >= next.periodEndMillis) {
            return true;
        }
        LimitStore.Hold right =
                store.take(List.of(next.right), Tokens.NONE).join().hold();
        // If this very request found Redis away, the answer is only what on-failure says.
        if (waitsForRedis(next)) {
            if (right != null) {
                right.refund();
            }
            return false;
        }
        if (right == null) {
            return true;
        }
        boolean over = true;
        try {
            hook.post(URI.create(url.value()), JSON.writeValueAsBytes(next.notice));
            failure = null;
            counter("sent").increment();
        } catch (IOException e) {
            over = ++next.tries == MAX_TRIES;
            next.dueMillis = clock.epochMillis() + (FIRST_WAIT_MILLIS << (next.tries - 1));
            failure = "The hook of notify " + e.getMessage() + ".";
            counter(over ? "dropped" : "failed").increment();
            log.warn(
                    "{} {}: {}",
                    failure,
                    over ? "It will not get this" : "This will be sent again",
                    next.notice.text());
        } finally {
            right.end(Tokens.NONE, over);
        }
        return over;
    }

    private io.micrometer.core.instrument.Counter counter(String result) {
        return io.micrometer.core.instrument.Counter.builder("olc.notices")
                .description("Posts to the hook of notify")
                .tag("result", result)
                .register(registry);
    }
}
