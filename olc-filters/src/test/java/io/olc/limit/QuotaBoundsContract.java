package io.olc.limit;

import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.generation;
import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static io.olc.model.ErrorCode.INSUFFICIENT_QUOTA;
import static io.olc.model.ErrorCode.RATE_LIMIT_EXCEEDED;
import static io.olc.model.ErrorCode.REQUEST_TOO_LARGE;
import static io.olc.model.Unit.OUTPUT_TOKENS;
import static io.olc.model.Unit.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Refusal;
import io.olc.model.Unit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How far calls can pass a quota, in any {@link LimitStore}. */
public interface QuotaBoundsContract {
    long CONTEXT = 16_000;

    /** Stores that count together, and are empty before each test. */
    List<LimitStore> replicas();

    /** Waits until each replica has told the others all that it knows. */
    default void catchUp() {}

    /** A call, and the backend's work on it. */
    final class Running {
        final Permit permit;
        final boolean stream;
        final long input;
        final long choiceOutput;
        final long fullOutput;
        long output;

        Running(Permit permit, boolean stream, long input, long choices, long choiceOutput) {
            this.permit = permit;
            this.stream = stream;
            this.input = input;
            this.choiceOutput = choiceOutput;
            this.fullOutput = choices * choiceOutput;
        }

        /** Returns whether it has ended. An unstreamed call ends at once, and a stream goes on by some tokens. */
        boolean advance(int tokens) {
            long until = stream ? Math.min(fullOutput, output + tokens) : fullOutput;
            boolean cut = false;
            for (output = stream ? output : until; output < until && !cut; ) {
                cut = permit.needsTopUp(++output) && permit.topUp(output).join().isPresent();
            }
            if (cut || output == fullOutput) {
                permit.settle(new Tokens(input, output));
                return true;
            }
            return false;
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    default void noMixOfCallsPassesAQuotaByMoreThanOneChoice(long seed) {
        Random random = new Random(seed);
        for (int round = 0; round < 8; round++) {
            Unit unit = random.nextBoolean() ? TOKENS : OUTPUT_TOKENS;
            long amount = 5000L + random.nextInt(200_000);
            Counter quota = per(quota(unit, amount), "team", round);
            List<Running> all = runAMix(random, quota, round % 2 == 1);

            long used = all.stream()
                    .mapToLong(it -> new Tokens(it.input, it.output).in(unit))
                    .sum();
            long oneChoice = all.stream()
                    .filter(it -> !it.stream)
                    .mapToLong(it -> it.choiceOutput)
                    .max()
                    .orElse(0);
            // A stream learns that the quota is spent only at its next look.
            long lateLooks =
                    1024 * Math.min(4, all.stream().filter(it -> it.stream).count());
            assertThat(used).as("round %d", round).isBetween(amount / 2, amount + oneChoice + lateLooks);
            assertThat(replicas().get(0).peek(List.of(quota), Tokens.NONE).join())
                    .extracting(Reading::usedWhole)
                    .containsExactly(used);
        }
    }

    /** Most of the calls use all that they may, and none is like the usual length. At most four stream at a time. */
    private List<Running> runAMix(Random random, Counter quota, boolean withStreams) {
        List<Running> all = new ArrayList<>();
        List<Running> running = new ArrayList<>();
        for (int step = 0; step < 200 || !running.isEmpty(); step++) {
            catchUp();
            if (step < 200 && (running.isEmpty() || random.nextInt(3) > 0)) {
                long input = 1L + random.nextInt(500);
                long choices = random.nextInt(3) == 0 ? 1L << random.nextInt(8) : 1;
                long cap = new long[] {-1, Integer.MAX_VALUE, 1 + random.nextInt(20_000), 100}[random.nextInt(4)];
                boolean stream = withStreams
                        && random.nextInt(3) == 0
                        && running.stream().filter(it -> it.stream).count() < 4;
                Demand demand = Demand.ofGeneration(input, choices, cap, stream, 1 + random.nextInt(50), CONTEXT);
                LimitResult decision =
                        ask(replicas().get(random.nextInt(replicas().size())), demand, quota);
                if (decision.permit() == null) {
                    assertThat(decision.refusal().code()).isNotEqualTo(REQUEST_TOO_LARGE);
                    continue;
                }
                long most = Math.min(cap < 0 ? CONTEXT : cap, CONTEXT - input);
                long output = random.nextInt(4) == 0 ? 1 + random.nextLong(most) : most;
                all.add(new Running(decision.permit(), stream, input, choices, output));
                running.add(all.get(all.size() - 1));
            } else {
                Running call = running.get(random.nextInt(running.size()));
                if (call.advance(1 + random.nextInt(6000))) {
                    running.remove(call);
                }
            }
        }
        catchUp();
        return all;
    }

    @Test
    default void tooManyChoicesAreToldWhatWouldFitAndThatFits() {
        LimitStore store = replicas().get(0);
        Counter quota = quota(TOKENS, 100_000);
        Refusal refusal = ask(store, generation(10, 128, 16_000, false), quota).refusal();
        assertThat(refusal.code()).isEqualTo(INSUFFICIENT_QUOTA);
        assertThat(refusal.message()).contains("max_tokens of at most 787, with at most 7 choices, or as a stream");

        assertThat(ask(store, generation(10, 128, 788, false), quota).permit()).isNull();
        assertThat(ask(store, generation(10, 8, 16_000, false), quota).permit()).isNull();
        ask(store, generation(10, 128, 787, false), quota).permit().refund();
        ask(store, generation(10, 7, 16_000, false), quota).permit().refund();
        ask(store, generation(10, 128, 16_000, true), quota).permit().refund();
    }

    @Test
    default void aGenerousCapHoldsUpOnlyAnotherThatCouldOverrunWithIt() {
        LimitStore last = replicas().get(replicas().size() - 1);
        Counter quota = quota(TOKENS, 10_000);
        Demand generous = generation(10, 1, Integer.MAX_VALUE, false);
        Permit first = ask(replicas().get(0), generous, quota).permit();

        ask(last, generation(10, 1, 5000, false), quota).permit().refund();
        Permit stream = ask(last, generation(10, 1, -1, true), quota).permit();
        assertThat(stream.topUp(5000).join()).isEmpty();
        LimitResult second = ask(last, generous, quota);
        assertThat(second.refusal().code()).isEqualTo(RATE_LIMIT_EXCEEDED);
        assertThat(second.worthWaiting(generous)).isTrue();

        first.settle(new Tokens(10, 20));
        catchUp();
        assertThat(ask(last, generous, quota).permit()).isNotNull();
    }

    @Test
    default void aCrowdOfUncappedCallsLeavesRoomForStreams() {
        LimitStore store = replicas().get(0);
        Counter quota = quota(OUTPUT_TOKENS, 160_000);
        Permit stream = ask(store, generation(10, 1, -1, true), quota).permit();
        int crowd = 0;
        while (ask(store, Demand.ofGeneration(10, 1, -1, false, 16, 1010), quota)
                        .permit()
                != null) {
            crowd++;
        }

        assertThat(crowd).isBetween(135, 145);
        assertThat(stream.topUp(16_000).join()).isEmpty();
        assertThat(stream.topUp(30_000).join().orElseThrow().message()).contains("calls that cannot be cut");
    }
}
