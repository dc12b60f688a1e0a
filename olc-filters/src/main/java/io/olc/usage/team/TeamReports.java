package io.olc.usage.team;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Resources;
import io.olc.usage.UsageTotals;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * Makes reports one at a time, on a thread that rests after each. All who ask for the same one share it and its place in the
 * line, so no amount of polling takes more than that thread's time from the gateway or from Redis.
 */
public final class TeamReports implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(TeamReports.class);
    private static final Duration FRESH = Duration.ofSeconds(1);
    private static final int MAX_WAITING = 256;
    private static final int REST_PER_WORK = 3;
    private static final Duration LONGEST_REST = Duration.ofMillis(500);
    private static final Refusal BUSY = new Refusal(
            ErrorCode.OVERLOADED, "Too many teams are asking for their usage. Retry in 5s.", null, null, 5000);
    private static final Refusal AWAY = new Refusal(
            ErrorCode.UNAVAILABLE,
            "Usage cannot be read now, since the gateway cannot reach Redis.",
            Refusal.REDIS_AWAY,
            null,
            5000);

    private record Question(String tenant, UsagePeriod period, ZoneId zone) {}

    private final ExecutorService reader = Executors.newSingleThreadScheduledExecutor(BasicThreadFactory.builder()
            .namingPattern("olc-team-reports")
            .daemon(true)
            .build());
    private final Semaphore places = new Semaphore(MAX_WAITING);
    /** A failure is empty, so that it is remembered too. */
    private final AsyncCache<Question, Optional<TeamReport>> recent;

    private final UsageTotals bill;
    private final TeamRecords records;
    private final Clock clock;

    public TeamReports(UsageTotals bill, TeamRecords records, Clock clock) {
        this.bill = bill;
        this.records = records;
        this.clock = clock;
        recent = Caffeine.newBuilder()
                .ticker(clock::nanos)
                .expireAfterWrite(FRESH)
                .maximumWeight(Resources.heapBytes() / 64)
                .<Question, Optional<TeamReport>>weigher(
                        (question, report) -> report.map(TeamReport::bytes).orElse(200))
                .buildAsync();
    }

    /** Fails with a {@link RefusedException}. */
    public Mono<TeamReport> of(String tenant, UsagePeriod period, ZoneId zone) {
        return Mono.fromFuture(
                        () -> recent.get(new Question(tenant, period, zone), (question, unused) -> queue(question)),
                        true)
                .map(report -> report.orElseThrow(AWAY::toException));
    }

    private CompletableFuture<Optional<TeamReport>> queue(Question question) {
        if (!places.tryAcquire()) {
            throw BUSY.toException();
        }
        CompletableFuture<Optional<TeamReport>> answer = new CompletableFuture<>();
        reader.execute(() -> {
            places.release();
            long start = System.nanoTime();
            try {
                answer.complete(Optional.of(read(question)));
            } catch (RuntimeException e) {
                log.debug("The usage of {} could not be read", question.tenant, e);
            } finally {
                answer.complete(Optional.empty());
            }
            LockSupport.parkNanos(Math.min(REST_PER_WORK * (System.nanoTime() - start), LONGEST_REST.toNanos()));
        });
        return answer;
    }

    private TeamReport read(Question question) {
        String tenant = question.tenant;
        long millis = clock.epochMillis();
        ZonedDateTime now = Instant.ofEpochMilli(millis).atZone(question.zone);
        LocalDate today = now.toLocalDate();
        LocalDate from = question.period.first(today);
        return new TeamReport(new TeamReport.Found(
                tenant,
                now,
                from,
                bill.export(tenant, from, today).blockOptional().orElseThrow(),
                records.hours()
                        .export(tenant, today.minusDays(1), today)
                        .blockOptional()
                        .orElseThrow(),
                records.names().export(tenant, from, today).blockOptional().orElseThrow(),
                records.refusalsOf(tenant, millis)));
    }

    @Override
    public void close() {
        reader.shutdownNow();
    }
}
