package io.olc.limit;

import static io.olc.limit.TestLimits.REQUEST;
import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.generation;
import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.rate;
import static io.olc.limit.TestLimits.shadow;
import static io.olc.limit.TestLimits.slots;
import static io.olc.limit.TestLimits.spend;
import static io.olc.limit.TestLimits.tokensUsed;
import static io.olc.model.ErrorCode.CONCURRENCY_LIMIT_EXCEEDED;
import static io.olc.model.ErrorCode.INSUFFICIENT_QUOTA;
import static io.olc.model.ErrorCode.RATE_LIMIT_EXCEEDED;
import static io.olc.model.ErrorCode.REQUEST_TOO_LARGE;
import static io.olc.model.Unit.INPUT_TOKENS;
import static io.olc.model.Unit.OUTPUT_TOKENS;
import static io.olc.model.Unit.REQUESTS;
import static io.olc.model.Unit.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Refusal;
import io.olc.model.settings.Reset;
import io.olc.model.settings.WindowConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every {@link LimitStore} must do. */
public abstract class LimitStoreContract {
    private LimitStore store;

    /** An empty store, whose time stands at this moment until it is advanced. */
    protected abstract LimitStore newStore(Instant now);

    protected abstract void advance(Duration by);

    @BeforeEach
    void startAMinuteBeforeMarch() {
        store = newStore(Instant.parse("2027-02-28T23:59:00Z"));
    }

    private Permit admitted(Demand demand, Counter... counters) {
        LimitResult decision = ask(store, demand, counters);
        assertThat(decision.refusal()).isNull();
        return decision.permit();
    }

    private Refusal refused(Demand demand, Counter... counters) {
        LimitResult decision = ask(store, demand, counters);
        assertThat(decision.permit()).isNull();
        return decision.refusal();
    }

    /** Admits calls until one is refused, and leaves them running. */
    private List<Permit> fill(Demand demand, Counter... counters) {
        List<Permit> permits = new ArrayList<>();
        for (Permit next;
                permits.size() < 1000 && (next = ask(store, demand, counters).permit()) != null; ) {
            permits.add(next);
        }
        return permits;
    }

    private void assertPassesAfterExactly(long millis, Demand demand, Counter... counters) {
        assertThat(refused(demand, counters).retryAfterMillis()).isEqualTo(millis);
        advance(Duration.ofMillis(millis - 1));
        assertThat(refused(demand, counters).retryAfterMillis()).isEqualTo(1);
        advance(Duration.ofMillis(1));
        admitted(demand, counters).settle(demand.reservation());
    }

    @Test
    void aBucketGivesItsBurstThenItsRateAndSavesNoMore() {
        Counter bucket = rate(REQUESTS, 10, 1000, 20);
        assertThat(fill(REQUEST, bucket)).hasSize(20);
        advance(Duration.ofMillis(550));
        assertThat(fill(REQUEST, bucket)).hasSize(5);
        advance(Duration.ofHours(1));
        assertThat(fill(REQUEST, bucket)).hasSize(20);
    }

    @ParameterizedTest
    @CsvSource({"10, 1000, 100", "3, 1000, 334", "7, 60000, 8572", "1, 600000, 600000"})
    void aRetryPassesAtTheAdvertisedTimeAndNoSooner(long amount, long every, long wait) {
        Counter bucket = rate(REQUESTS, amount, every, amount);
        fill(REQUEST, bucket);
        assertThat(refused(REQUEST, bucket).code()).isEqualTo(RATE_LIMIT_EXCEEDED);
        assertPassesAfterExactly(wait, REQUEST, bucket);
    }

    @Test
    void debtIsPaidBeforeTheNextCall() {
        Counter bucket = rate(TOKENS, 100, 1000, 100);
        spend(store, bucket, 1000);
        assertThat(refused(Demand.ofInput(50), bucket).message())
                .isEqualTo(
                        "Rule 'teams' allows 100 tokens every second: 1000 used, and this call needs about 50. Retry in 9.5 seconds.");
        assertPassesAfterExactly(9500, Demand.ofInput(50), bucket);
    }

    @Test
    void theLongestWaitIsAdvertised() {
        Counter[] both = {rate(REQUESTS, 1, 1000, 1), rate(REQUESTS, 1, 5000, 1)};
        admitted(REQUEST, both);
        assertPassesAfterExactly(5000, REQUEST, both);
    }

    @Test
    void aSlotIsFreedByItsCallsEndOnceAndNeverByTime() {
        List<Permit> running = fill(REQUEST, slots(2));
        assertThat(running).hasSize(2);
        advance(Duration.ofSeconds(5));
        assertThat(refused(REQUEST, slots(2)).code()).isEqualTo(CONCURRENCY_LIMIT_EXCEEDED);
        running.get(0).settle(Tokens.NONE);
        running.get(0).settle(Tokens.NONE);
        running.get(0).refund();
        assertThat(fill(REQUEST, slots(2))).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aRefusedCallTakesNothingWhereverTheFullLimitStands(int position) {
        Counter[] others = {slots(5), rate(REQUESTS, 5, 60_000, 5)};
        List<Counter> all = new ArrayList<>(List.of(others));
        all.add(position, quota(REQUESTS, 1));
        admitted(REQUEST, quota(REQUESTS, 1));
        refused(REQUEST, all.toArray(Counter[]::new));
        assertThat(fill(REQUEST, others)).hasSize(5);
    }

    @Test
    void aShadowLimitReportsAndCountsAsIfEnforced() {
        Counter[] all = {quota(REQUESTS, 3), shadow(slots(1)), shadow(quota(REQUESTS, 2))};
        Permit first = admitted(REQUEST, all);
        LimitResult second = ask(store, REQUEST, all);
        assertThat(second.shadowRefusal().code()).isEqualTo(CONCURRENCY_LIMIT_EXCEEDED);
        assertThat(second.tightest(true).limit().shadow()).isFalse();
        first.settle(Tokens.NONE);
        second.permit().settle(Tokens.NONE);
        assertThat(ask(store, REQUEST, all).shadowRefusal()).isNull();
        assertThat(refused(REQUEST, all).rule()).isEqualTo("teams");
    }

    private static final WindowConfig STATIC =
            new WindowConfig(10_000, WindowConfig.NEVER_SHRINKS, 10_000, 10_000, 1000, 60_000);
    private static final WindowConfig DYNAMIC = new WindowConfig(10_000, 4, 2000, 30_000, 3000, 60_000);

    @Test
    void aSessionCountsEachCallUntilItHasLeftTheWindow() {
        Counter[] session = TestLimits.session(5, 1000, STATIC);
        Demand call = Demand.ofInput(1);
        admitted(call, session);
        advance(Duration.ofSeconds(4));
        assertThat(fill(call, session)).hasSize(4);
        assertPassesAfterExactly(6000, call, session);
        assertPassesAfterExactly(4000, call, session);
    }

    @Test
    void aSessionsTokensAreSettledAndItsRefundsLeaveNoTrace() {
        Counter[] session = TestLimits.session(3, 1000, STATIC);
        Permit first = admitted(generation(100, 1, 900, false), session);
        assertThat(refused(Demand.ofInput(1), session).rule()).isEqualTo("sessions");
        first.settle(new Tokens(100, 200));
        admitted(Demand.ofInput(700), session).refund();
        assertThat(refused(Demand.ofInput(1001), session).code().status()).isEqualTo(413);
        assertThat(fill(Demand.ofInput(350), session)).hasSize(2);
    }

    @Test
    void aDenseSessionIsSqueezedAndSilenceRestoresItButGivesNoMore() {
        Counter[] session = TestLimits.session(10, 1000, DYNAMIC);
        Demand call = Demand.ofInput(1);
        assertThat(fill(call, session)).hasSize(8);
        advance(Duration.ofSeconds(2));
        assertThat(ask(store, call, session).sessionWindowMillis()).isEqualTo(6400);
        advance(Duration.ofSeconds(12));
        LimitResult rested = ask(store, call, session);
        assertThat(rested.sessionWindowMillis()).isEqualTo(12_500);
        assertThat(rested.tightest(true).capacity()).isEqualTo(10);
        advance(Duration.ofSeconds(60));
        assertThat(ask(store, call, session).sessionWindowMillis()).isEqualTo(10_000);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void noSpanOfAWindowAdmitsMoreThanItsMessages(long seed) {
        Random random = new Random(seed);
        int messages = 3 + random.nextInt(12);
        Counter[] session = TestLimits.session(
                messages,
                1_000_000,
                new WindowConfig(
                        10_000,
                        1 + random.nextInt(20),
                        500 + random.nextInt(9000),
                        40_000,
                        200 + random.nextInt(4000),
                        15_000));
        List<Long> admittedAt = new ArrayList<>();
        long now = 0;
        for (int call = 0; call < 500; call++) {
            long pause = random.nextInt(8) == 0 ? random.nextInt(16_000) : random.nextInt(3) * random.nextInt(200);
            advance(Duration.ofMillis(pause));
            now += pause;
            if (ask(store, Demand.ofInput(1), session).permit() != null) {
                admittedAt.add(now);
            }
        }
        assertThat(admittedAt).hasSizeGreaterThan(2 * messages);
        for (int i = messages; i < admittedAt.size(); i++) {
            assertThat(admittedAt.get(i) - admittedAt.get(i - messages)).isGreaterThanOrEqualTo(10_000);
        }
    }

    @Test
    void aGrantAddsExactlyItsAmountUntilThePeriodEnds() {
        Counter quota = quota(REQUESTS, 2, Reset.DAY, "UTC");
        fill(REQUEST, quota).forEach(permit -> permit.settle(Tokens.NONE));
        assertThat(store.grant(quota, 3).join().remaining()).isEqualTo(3);
        assertThat(fill(REQUEST, quota)).hasSize(3);
        assertThat(refused(REQUEST, quota).message()).contains("5 used, with 3 granted on top");
        advance(Duration.ofMinutes(2));
        assertThat(fill(REQUEST, quota)).hasSize(2);
    }

    @Test
    void aPeekTakesNothingAndIsNoCallOfASession() {
        Counter[] session = TestLimits.session(10, 1000, DYNAMIC);
        List<Counter> all = List.of(slots(1), session[0], session[1]);
        admitted(Demand.ofInput(100), all.toArray(Counter[]::new));
        for (int look = 0; look < 2; look++) {
            advance(Duration.ofSeconds(2));
            assertThat(store.peek(all, new Tokens(1, 0)).join())
                    .extracting(reading -> reading.remaining() + " " + reading.fits())
                    .containsExactly("0 false", "9 true", "900 true");
        }
        assertThat(ask(store, Demand.ofInput(1), session).sessionWindowMillis()).isEqualTo(12_500);
    }

    @Test
    void tenantsAndValuesCountApart() {
        for (String tenant : List.of("", "a", "a:b", "{a}")) {
            for (String value : List.of("", "b", ":b")) {
                assertThat(fill(REQUEST, per(slots(1), tenant, value))).hasSize(1);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "HOUR, UTC, 2027-01-01T10:15:00Z, PT45M",
        "HOUR, Asia/Kathmandu, 2027-01-01T10:00:00Z, PT15M",
        "HOUR, Europe/Berlin, 2027-10-31T00:30:00Z, PT30M",
        "HOUR, Australia/Lord_Howe, 2027-04-03T15:10:00Z, PT20M",
        "HOUR, Australia/Lord_Howe, 2027-10-02T15:40:00Z, PT20M",
        "DAY, Asia/Tokyo, 2027-01-01T14:00:00Z, PT1H",
        "DAY, Europe/Berlin, 2027-03-27T23:00:00Z, PT23H",
        "DAY, Europe/Berlin, 2027-10-30T22:00:00Z, PT25H",
        "WEEK, UTC, 2026-12-28T00:00:00Z, P7D",
        "WEEK, UTC, 2027-01-03T23:00:00Z, PT1H",
        "MONTH, UTC, 2027-02-28T00:00:00Z, P1D",
        "MONTH, UTC, 2028-02-28T00:00:00Z, P2D",
        "MONTH, America/New_York, 2027-03-01T00:00:00Z, PT5H"
    })
    void aQuotaResetsWithItsCalendar(Reset reset, String zone, Instant now, Duration left) {
        store = newStore(now);
        Counter quota = quota(REQUESTS, 1, reset, zone);
        admitted(REQUEST, quota).settle(Tokens.NONE);
        assertPassesAfterExactly(left.toMillis(), REQUEST, quota);
        assertThat(refused(REQUEST, quota).code()).isEqualTo(INSUFFICIENT_QUOTA);
    }

    @Test
    void aQuotaThatNeverResetsSaysSo() {
        spend(store, quota(TOKENS, 10), 10);
        advance(Duration.ofDays(4000));
        assertThat(refused(Demand.ofInput(1), quota(TOKENS, 10)).retryAfterMillis())
                .isEqualTo(Refusal.NEVER);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 5000})
    void aCallBelongsToThePeriodItBeganIn(long output) {
        Counter quota = quota(TOKENS, 1000, Reset.MONTH, "UTC");
        Permit spanning = admitted(generation(100, 1, 800, false), quota);
        advance(Duration.ofMinutes(2));
        spend(store, quota, 900);
        spanning.settle(new Tokens(100, output));
        assertThat(tokensUsed(store, quota)).isEqualTo(900);
    }

    @Test
    void aQuotaFullOfReservationsIsNotYetSpent() {
        Counter quota = quota(TOKENS, 1000);
        Permit running = admitted(generation(100, 1, 900, false), quota);
        assertThat(refused(Demand.ofInput(100), quota).code()).isEqualTo(RATE_LIMIT_EXCEEDED);
        running.settle(new Tokens(100, 801));
        assertThat(refused(Demand.ofInput(100), quota).code()).isEqualTo(INSUFFICIENT_QUOTA);
        admitted(Demand.ofInput(99), quota);
    }

    @Test
    void inputThatNoWaitWouldFitIsTooLarge() {
        for (Counter limit : List.of(quota(INPUT_TOKENS, 100), rate(TOKENS, 1000, 1000, 100))) {
            assertThat(refused(Demand.ofInput(101), limit).code()).isEqualTo(REQUEST_TOO_LARGE);
            admitted(generation(100, 1, 5000, false), limit);
        }
    }

    @Test
    void eachUnitIsChargedItsOwnPart() {
        Counter[] all = {quota(TOKENS, 999), quota(INPUT_TOKENS, 999), quota(OUTPUT_TOKENS, 999), quota(REQUESTS, 9)};
        admitted(generation(10, 2, 100, false), all).settle(new Tokens(12, 30));
        assertThat(refused(Demand.ofInput(1000), all).code()).isEqualTo(REQUEST_TOO_LARGE);
        assertThat(ask(store, Demand.ofInput(1000), all).readings())
                .extracting(Reading::spent)
                .containsExactly(42L, 12L, 30L, 1L);
    }

    @Test
    void aStreamIsToppedUpUntilRealUseSpendsItsQuota() {
        Counter quota = quota(TOKENS, 2000);
        Permit stream = admitted(generation(10, 1, 3000, true), quota);
        assertThat(stream.topUp(1023).join()).isEmpty();
        assertThat(tokensUsed(store, quota)).isEqualTo(1034);
        assertThat(stream.needsTopUp(1024)).isTrue();
        assertThat(stream.topUp(1024).join()).isEmpty();
        assertThat(tokensUsed(store, quota)).isEqualTo(2058);
        assertThat(stream.topUp(2048).join()).map(Refusal::code).contains(INSUFFICIENT_QUOTA);
        assertThat(tokensUsed(store, quota)).isEqualTo(3010);
        stream.settle(new Tokens(10, 2050));
        assertThat(tokensUsed(store, quota)).isEqualTo(2060);
    }

    @Test
    void aLoneStreamIsCutAtTheTokenThatSpendsItsQuota() {
        assertThat(streamUntilCut(1, -1, quota(TOKENS, 1500))).isEqualTo(1500);
        assertThat(streamUntilCut(1, 500, quota(OUTPUT_TOKENS, 300))).isEqualTo(10 + 300);
    }

    @Test
    void parallelStreamsAreCutWithinAFewTokensEach() {
        assertThat(streamUntilCut(4, -1, quota(TOKENS, 3500))).isBetween(3500L, 3500L + 4 * 16);
    }

    /** Streams that each have 10 tokens of input yield a token in turn. Returns all their input and output. */
    private long streamUntilCut(int count, long cap, Counter quota) {
        List<Permit> streams = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            streams.add(admitted(generation(10, 1, cap, true), quota));
        }
        long total = 10L * count;
        for (long output = 1; !streams.isEmpty() && output < 5000; output++) {
            total += streams.size();
            for (Permit stream : List.copyOf(streams)) {
                if (stream.needsTopUp(output) && stream.topUp(output).join().isPresent()) {
                    stream.settle(new Tokens(10, output));
                    streams.remove(stream);
                }
            }
        }
        return total;
    }

    @Test
    void aStreamFarFromItsQuotaOrAtItsCapAsksNothingOfTheStore() {
        Permit roomy = admitted(generation(10, 1, -1, true), quota(TOKENS, 1_000_000));
        assertThat(roomy.needsTopUp(1023)).isFalse();
        Permit exact = admitted(generation(10, 1, 5, true), quota(OUTPUT_TOKENS, 5));
        assertThat(exact.needsTopUp(5)).isFalse();
    }

    @Test
    void aLookAtTheQuotaDoesNotRenewAReservationThatHasDrainedAway() {
        Counter bucket = rate(TOKENS, 1000, 1000, 1000);
        Permit slow = admitted(generation(1, 1, 999, true), bucket, quota(TOKENS, 500));
        advance(Duration.ofSeconds(2));
        spend(store, bucket, 800);
        advance(Duration.ofMillis(100));
        slow.topUp(30).join();
        slow.settle(new Tokens(1, 30));
        assertThat(tokensUsed(store, bucket)).isEqualTo(700);
    }

    @Test
    void noOtherLimitCutsAStream() {
        Permit stream = admitted(
                generation(10, 1, -1, true),
                rate(TOKENS, 10, 1000, 10),
                quota(INPUT_TOKENS, 10),
                quota(REQUESTS, 1),
                shadow(quota(TOKENS, 10)));
        assertThat(stream.topUp(1024).join()).isEmpty();
    }

    @Test
    void aRefundGivesEverythingBack() {
        Counter[] all = {slots(1), rate(REQUESTS, 1, 60_000, 1), quota(REQUESTS, 1), quota(TOKENS, 10)};
        admitted(generation(10, 1, 500, false), all).refund();
        assertThat(fill(Demand.ofInput(10), all)).hasSize(1);
    }

    @Test
    void aReservationThatHasDrainedAwayIsNotGivenBackAtOthersCost() {
        Counter bucket = rate(TOKENS, 1000, 1000, 1000);
        Permit slow = admitted(generation(1, 1, 999, false), bucket);
        advance(Duration.ofSeconds(2));
        spend(store, bucket, 800);
        slow.settle(new Tokens(1, 1));
        assertThat(tokensUsed(store, bucket)).isEqualTo(800);
    }

    @Test
    void callsGetBackOnlyWhatHasNotDrainedOfTheirReservations() {
        Counter bucket = rate(TOKENS, 1000, 1000, 1000);
        List<Permit> slow = fill(generation(1, 1, 499, false), bucket);
        advance(Duration.ofMillis(400));
        spend(store, bucket, 400);
        slow.forEach(permit -> permit.settle(new Tokens(1, 0)));
        assertThat(tokensUsed(store, bucket)).isEqualTo(400);
    }

    @Test
    void aBucketThatStaysBusyGivesWholeReservationsBack() {
        Counter bucket = rate(TOKENS, 1000, 1000, 100_000);
        spend(store, bucket, 1000);
        List<Permit> running = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            running.add(admitted(generation(20, 1, 500, false), bucket));
            advance(Duration.ofMillis(10));
        }
        running.forEach(permit -> permit.settle(new Tokens(20, 0)));
        assertThat(tokensUsed(store, bucket)).isEqualTo(1000 + 50 * (20 - 10));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aBucketEndsAsIfEachCallHadReservedWhatItUsed(long seed) {
        Random random = new Random(seed);
        Counter bucket = rate(TOKENS, 1000, 1000, 100_000);
        long level = 0;
        for (int round = 0; round < 10; round++) {
            List<Runnable> ends = new ArrayList<>();
            for (int call = 0; call < 12; call++) {
                int used = 1 + random.nextInt(200);
                Permit permit = admitted(generation(used, 1, 1 + random.nextInt(600), false), bucket);
                ends.add(() -> permit.settle(new Tokens(used, 0)));
                int millis = 1 + random.nextInt(250);
                advance(Duration.ofMillis(millis));
                level = Math.max(0, level + used - millis);
                if (random.nextBoolean()) {
                    ends.remove(random.nextInt(ends.size())).run();
                }
            }
            ends.forEach(Runnable::run);
            assertThat(tokensUsed(store, bucket)).as("round %d", round).isEqualTo(level);
        }
    }

    @Test
    void raisingASpentFiveToTenGrantsExactlyFive() {
        fill(REQUEST, quota(REQUESTS, 5), rate(REQUESTS, 5, 3_600_000, 5), slots(5));
        for (Counter raised : List.of(quota(REQUESTS, 10), rate(REQUESTS, 10, 3_600_000, 10), slots(10))) {
            assertThat(fill(REQUEST, raised)).hasSize(5);
        }
    }

    @Test
    void parallelCallsOvershootByOneOutputAtMostAndReturnTheRest() {
        Counter bucket = rate(TOKENS, 1100, 60_000, 1100);
        List<Permit> running = fill(generation(100, 1, 400, false), bucket);
        assertThat(tokensUsed(store, bucket)).isEqualTo(1500);
        running.forEach(permit -> permit.settle(new Tokens(100, 50)));
        assertThat(tokensUsed(store, bucket)).isEqualTo(450);
    }

    @Test
    void racingThreadsGetExactlyWhatThereIs() throws Exception {
        Counter[] all = {slots(2), quota(REQUESTS, 1000), quota(TOKENS, 1_000_000)};
        AtomicInteger running = new AtomicInteger();
        Callable<Integer> caller = () -> {
            int passed = 0;
            while (!Thread.interrupted()) {
                LimitResult decision = ask(store, Demand.ofInput(9), all);
                if (decision.permit() != null) {
                    assertThat(running.incrementAndGet()).isLessThanOrEqualTo(2);
                    running.decrementAndGet();
                    decision.permit().settle(new Tokens(3, 4));
                    passed++;
                } else if (decision.refusal().code() == INSUFFICIENT_QUOTA) {
                    break;
                }
            }
            return passed;
        };
        ExecutorService threads = Executors.newFixedThreadPool(6);
        int total = 0;
        for (Future<Integer> result : threads.invokeAll(Collections.nCopies(6, caller), 1, TimeUnit.MINUTES)) {
            total += result.get();
        }
        threads.shutdown();
        assertThat(total).isEqualTo(1000);
        assertThat(tokensUsed(store, all[2])).isEqualTo(7000);
        assertThat(fill(REQUEST, slots(2))).hasSize(2);
    }

    private record Running(Permit permit, long input, long reserved) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void anyMixOfCallsAgreesWithASimpleModel(long seed) {
        Random random = new Random(seed);
        Counter[] all = {quota(TOKENS, 100_000), slots(4), rate(REQUESTS, 3, 1000, 5)};
        List<Running> running = new ArrayList<>();
        long spent = 0;
        long thousandthsOfRequests = 0;
        for (int step = 0; step < 1000; step++) {
            int millis = random.nextInt(200);
            advance(Duration.ofMillis(millis));
            thousandthsOfRequests = Math.max(0, thousandthsOfRequests - 3L * millis);
            long used = spent + running.stream().mapToLong(Running::reserved).sum();
            assertThat(tokensUsed(store, all[0])).isEqualTo(used);
            if (running.isEmpty() || random.nextInt(3) > 0) {
                long input = 1L + random.nextInt(300);
                Permit permit = ask(store, generation(input, 1, -1, true), all).permit();
                assertThat(permit != null)
                        .as("step %d", step)
                        .isEqualTo(used + input <= 100_000 && running.size() < 4 && thousandthsOfRequests <= 4000);
                if (permit != null && random.nextInt(5) == 0) {
                    permit.refund();
                } else if (permit != null) {
                    thousandthsOfRequests += 1000;
                    running.add(new Running(permit, input, input + 1024));
                }
                continue;
            }
            Running call = running.remove(random.nextInt(running.size()));
            long output = random.nextInt(1300);
            if (call.permit.needsTopUp(output)) {
                call.permit.topUp(output).join();
                long reserved = call.input + output < call.reserved ? call.reserved : call.input + output + 1024;
                running.add(new Running(call.permit, call.input, reserved));
            } else {
                call.permit.settle(new Tokens(call.input, output));
                spent += call.input + output;
            }
        }
        running.forEach(call -> call.permit.settle(Tokens.NONE));
        assertThat(tokensUsed(store, all[0])).isEqualTo(spent);
        assertThat(fill(REQUEST, slots(4))).hasSize(4);
    }
}
