package io.olc.pool;

import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.Collector;
import io.olc.adaptive.MetricsPage;
import io.olc.model.Clock;
import io.olc.pool.schedule.PoolScheduler;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one endpoint's {@code /metrics}, one request at a time, and no more often than is of use. */
final class Scraper {
    private static final Logger log = LoggerFactory.getLogger(Scraper.class);
    private static final Duration EVERY_WHILE_IDLE = Duration.ofSeconds(15);
    private static final Duration EVERY_WHILE_ASLEEP = Duration.ofSeconds(1);
    private static final Duration REST_WITHOUT_PAGE = Duration.ofSeconds(30);
    private static final int MAX_DOUBLINGS = 4;

    /** One miss is not worth a log line. */
    private static final int MISSES_TO_LOG = 3;

    private final Pool pool;
    private final Endpoint endpoint;
    private final Prober prober;
    private final List<Collector> collectors;
    private final Clock clock;
    private volatile boolean asking;
    private long askedAtNanos;
    private long restsUntilNanos;
    private int misses;
    private boolean loggedUnknown;

    Scraper(Pool pool, Endpoint endpoint, Prober prober, List<Collector> collectors, Clock clock) {
        this.pool = pool;
        this.endpoint = endpoint;
        this.prober = prober;
        this.collectors = collectors;
        this.clock = clock;
        this.restsUntilNanos = clock.nanos();
        this.askedAtNanos = restsUntilNanos - EVERY_WHILE_IDLE.toNanos();
    }

    /** @param wanted whether anything acts on the load just now */
    void tick(boolean wanted) {
        long now = clock.nanos();
        Duration every = wanted ? PoolScheduler.SCRAPE_EVERY : endpoint.asleep ? EVERY_WHILE_ASLEEP : EVERY_WHILE_IDLE;
        if (asking || now - restsUntilNanos < 0 || now - askedAtNanos < every.toNanos()) {
            return;
        }
        asking = true;
        askedAtNanos = now;
        prober.get(pool, endpoint, "/metrics", null)
                .doOnNext(this::answered)
                .doFinally(signal -> asking = false)
                .subscribe(null, error -> missed(error.toString()));
    }

    private void answered(Prober.Answer answer) {
        pool.judge(endpoint, Health::showedLife);
        String status = "/metrics answers " + answer.status();
        if (answer.noSuchPage()) {
            noteSleep(false);
            record(BackendLoad.UNKNOWN, REST_WITHOUT_PAGE);
            logUnknown(status);
        } else if (answer.status() != 200) {
            missed(status);
        } else {
            read(new MetricsPage(answer.body()));
        }
    }

    private void read(MetricsPage page) {
        for (Collector collector : collectors) {
            BackendLoad load = collector.read(page);
            if (!load.equals(BackendLoad.UNKNOWN)) {
                if (collector.takesVllmFields()) {
                    endpoint.takesVllmFields = true;
                }
                noteSleep(collector.asleep(page));
                endpoint.work().add(askedAtNanos, load, collector.work(page));
                pool.observe(endpoint, collector.cache(page));
                record(load, collector.rest());
                if (loggedUnknown) {
                    log.info("Pool {}: the load of {} is known again", pool.name(), endpoint.uri());
                }
                misses = 0;
                loggedUnknown = false;
                return;
            }
        }
        missed("/metrics has no signal that a collector can read");
    }

    private void noteSleep(boolean asleep) {
        if (asleep != endpoint.asleep) {
            endpoint.asleep = asleep;
            log.info("Pool {}: {} is {}", pool.name(), endpoint.uri(), asleep ? "asleep" : "awake");
        }
    }

    private void missed(String why) {
        record(BackendLoad.UNKNOWN, PoolScheduler.SCRAPE_EVERY.multipliedBy(1L << misses));
        misses = Math.min(MAX_DOUBLINGS, misses + 1);
        if (misses >= MISSES_TO_LOG) {
            logUnknown(why);
        }
    }

    private void record(BackendLoad load, Duration rest) {
        restsUntilNanos = clock.nanos() + rest.toNanos();
        pool.observe(endpoint, load, askedAtNanos);
    }

    private void logUnknown(String why) {
        if (!loggedUnknown) {
            loggedUnknown = true;
            log.info("Pool {}: the load of {} is unknown: {}", pool.name(), endpoint.uri(), why);
        }
    }
}
