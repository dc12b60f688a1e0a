package io.olc.pool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlotLeaseTest {
    /** Replicas claim, post and hear in any order, while their calls start and end. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 16})
    void thePartsNeverExceedTheWhole(int whole) {
        var random = new Random(whole);
        List<Holder> holders = Stream.generate(Holder::new).limit(5).toList();
        int most = 0;
        for (long step = 0; step < 200_000; step++) {
            Holder holder = holders.get(random.nextInt(holders.size()));
            switch (random.nextInt(4)) {
                case 0 -> holder.running += holder.running < holder.lease.slots() ? 1 : 0;
                case 1 -> holder.running -= holder.running > 0 && random.nextInt(3) == 0 ? 1 : 0;
                default -> holder.advance(whole, random.nextInt(3) * whole, holders, step * 10_000_000);
            }
            most = Math.max(
                    most, holders.stream().mapToInt(each -> each.running).sum());
        }
        assertThat(most).isEqualTo(whole);
    }

    private static final class Holder {
        final SlotLease lease = new SlotLease(0);
        SlotLease.Claim written = new SlotLease.Claim(0, 0);
        SlotLease.Claim posted = written;
        List<SlotLease.Claim> read = List.of();
        int running;
        int phase;

        void advance(int whole, int waiting, List<Holder> all, long now) {
            switch (phase++ % 3) {
                case 0 -> written = lease.claim(whole, running, waiting, read, now);
                case 1 -> {
                    posted = written;
                    read = all.stream()
                            .filter(other -> !other.equals(this))
                            .map(other -> other.posted)
                            .toList();
                }
                default -> lease.confirm(whole, read);
            }
        }
    }
}
