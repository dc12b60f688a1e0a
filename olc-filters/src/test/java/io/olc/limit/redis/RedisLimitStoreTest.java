package io.olc.limit.redis;

import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.rate;
import static io.olc.limit.TestLimits.shadow;
import static io.olc.limit.TestLimits.slots;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.TestLimits;
import io.olc.limit.Tokens;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.Unit;
import io.olc.model.settings.Reset;
import io.olc.model.settings.WindowConfig;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisLimitStoreTest extends SharedStoreContract {
    @Override
    TestRedis newRedis() {
        return TestRedis.standalone();
    }

    private record Running(LimitStore.Hold inJava, LimitStore.Hold inLua, Tokens reserved) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void luaAndJavaMoveASessionsWindowAlike(long seed) {
        newStore(Instant.parse("2027-02-28T23:59:30Z"));
        LimitStore local = new LocalLimitStore(clock);
        List<Counter> session = List.of(TestLimits.session(12, 2500, new WindowConfig(3000, 6, 700, 9000, 1100, 7000)));
        Random random = new Random(seed);
        List<Running> running = new ArrayList<>();
        for (int step = 0; step < 500; step++) {
            // Past the time for which a refusal is remembered.
            advance(Duration.ofMillis(250 + (random.nextInt(20) == 0 ? random.nextInt(8000) : 0)));
            Tokens reserved = new Tokens(random.nextInt(200), random.nextInt(300));
            LimitStore.Result inJava = local.take(session, reserved).join();
            LimitStore.Result inLua = store.take(session, reserved).join();
            assertThat(inLua.readings()).as("step %d", step).isEqualTo(inJava.readings());
            if (inJava.hold() != null) {
                running.add(new Running(inJava.hold(), inLua.hold(), reserved));
            }
            if (running.size() > 3) {
                Running call = running.remove(random.nextInt(running.size()));
                Tokens used = random.nextInt(4) == 0 ? null : new Tokens(random.nextInt(200), random.nextInt(300));
                List.of(call.inJava, call.inLua)
                        .forEach(used == null ? LimitStore.Hold::refund : hold -> hold.settle(used));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void luaAndJavaGiveTheSameReadingsForAnyMixOfCalls(long seed) {
        newStore(Instant.parse("2027-02-28T23:59:30Z"));
        LimitStore local = new LocalLimitStore(clock);
        List<Counter> counters = List.of(
                rate(Unit.REQUESTS, 7, 1000, 9),
                rate(Unit.TOKENS, 2400, 3000, 1500),
                rate(Unit.OUTPUT_TOKENS, 400, 1000, 400),
                slots(5),
                quota(Unit.TOKENS, 22_000, Reset.HOUR, "UTC"),
                quota(Unit.REQUESTS, 120, Reset.DAY, "UTC"),
                shadow(rate(Unit.REQUESTS, 1, 1000, 2)),
                shadow(slots(2)));
        Random random = new Random(seed);
        List<Running> running = new ArrayList<>();
        int refused = 0;
        for (int step = 0; step < 600; step++) {
            advance(Duration.ofMillis(random.nextInt(4) == 0 ? random.nextInt(900) : random.nextInt(2)));
            if (running.isEmpty() || random.nextInt(5) < 3) {
                Tokens reserved = new Tokens(random.nextInt(200), random.nextInt(300));
                LimitStore.Result inJava = local.take(counters, reserved).join();
                LimitStore.Result inLua = store.take(counters, reserved).join();
                assertThat(describe(inLua.readings())).as("step %d", step).isEqualTo(describe(inJava.readings()));
                assertThat(inLua.hold() == null).isEqualTo(inJava.hold() == null);
                if (inJava.hold() == null) {
                    refused++;
                } else {
                    running.add(new Running(inJava.hold(), inLua.hold(), reserved));
                }
            } else {
                carryOn(running, random);
            }
        }
        assertThat(refused).isBetween(20, 340);
    }

    private static void carryOn(List<Running> running, Random random) {
        Running call = running.remove(random.nextInt(running.size()));
        switch (random.nextInt(5)) {
            case 0 -> {
                call.inJava.refund();
                call.inLua.refund();
            }
            case 1 -> {
                Tokens more = new Tokens(call.reserved.input(), call.reserved.output() + 100);
                assertThat(describe(call.inLua.extend(call.reserved, more).join()))
                        .isEqualTo(
                                describe(call.inJava.extend(call.reserved, more).join()));
                running.add(new Running(call.inJava, call.inLua, more));
            }
            default -> {
                Tokens used = new Tokens(random.nextInt(200), random.nextInt(300));
                call.inJava.settle(used);
                call.inLua.settle(used);
            }
        }
    }

    private static List<String> describe(List<Reading> readings) {
        return readings.stream()
                .map(it -> "%s %s: %.4f used, %d reserved, %d ms, %b"
                        .formatted(
                                it.limit().owner().rule(),
                                it.limit().name(),
                                it.used(),
                                it.reserved(),
                                it.periodLeftMillis(),
                                it.fits()))
                .toList();
    }
}
