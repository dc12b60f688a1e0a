package io.olc.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final MemoryBudget budget = new MemoryBudget(100, 1, clock);
    private final List<String> ousted = new ArrayList<>();

    @Test
    void aSoleTenantMayFillTheBudgetAndNoMore() {
        assertThat(budget.open("a", false).growBy(60)).isTrue();
        assertThat(budget.open("a", false).growBy(41)).isFalse();
        assertThat(budget.open("a", false).growBy(40)).isTrue();
    }

    @Test
    void aTenantLeavesRoomForOthers() {
        assertThat(budget.open("a", true).growBy(30)).isTrue();
        assertThat(budget.open("a", true).growBy(21)).isFalse();
        assertThat(budget.open("a", true).growBy(20)).isTrue();
        assertThat(budget.open("b", true).growBy(44)).isTrue();
        assertThat(budget.open("c", true).growBy(3)).isTrue();
    }

    @Test
    void aClaimIsReleasedOnceAndGrowsNoMore() {
        budget.open("a", false).growBy(10);
        MemoryBudget.Claim claim = budget.open("a", false);
        claim.growBy(30);
        claim.release();
        claim.release();
        assertThat(claim.growBy(1)).isFalse();
        assertThat(budget.usedBytes()).isEqualTo(10);
    }

    private MemoryBudget.Claim upload(String tenant, long bytes) {
        MemoryBudget.Claim claim = budget.open(tenant, false);
        claim.growBy(bytes);
        claim.uploading(() -> ousted.add(tenant));
        return claim;
    }

    @Test
    void anUploadGivesWayToASmallerOneOrOnceItIsSlow() {
        MemoryBudget.Claim first = upload("a", 50);
        upload("a", 50);

        assertThat(budget.open("a", false).growBy(1, 50)).isFalse();
        assertThat(budget.open("a", false).growBy(49, 49)).isTrue();
        assertThat(first.hold()).isFalse();
        clock.advance(Duration.ofSeconds(10));
        assertThat(budget.open("a", false).growBy(51, 51)).isTrue();
        assertThat(ousted).hasSize(2);
    }

    @Test
    void nothingGivesWayInVain() {
        budget.open("a", false).growBy(60);
        MemoryBudget.Claim kept = budget.open("b", false);
        kept.growBy(40);
        kept.keepUntilNeeded(() -> ousted.add("b"));

        assertThat(budget.open("c", false).growBy(41)).isFalse();
        assertThat(ousted).isEmpty();
        assertThat(budget.open("c", false).growBy(40)).isTrue();
        assertThat(ousted).containsExactly("b");
    }

    @Property(seed = "12", tries = 300)
    void anyMixStaysWithinTheWholeAndEndsAtZero(@ForAll Random random) {
        MemoryBudget mixed = new MemoryBudget(1000, 1, clock);
        List<MemoryBudget.Claim> claims = new ArrayList<>();
        for (int step = 0; step < 200; step++) {
            claims.add(mixed.open("t" + random.nextInt(4), true));
            MemoryBudget.Claim claim = claims.get(random.nextInt(claims.size()));
            switch (random.nextInt(6)) {
                case 0 -> claim.release();
                case 1 -> claim.uploading(() -> assertThat(claim.hold()).isFalse());
                case 2 -> claim.keepUntilNeeded(() -> assertThat(claim.hold()).isFalse());
                default -> claim.growBy(random.nextInt(300));
            }
            assertThat(mixed.usedBytes()).isBetween(0L, 1000L);
        }
        claims.forEach(MemoryBudget.Claim::release);
        assertThat(mixed.usedBytes()).isZero();
    }

    @Test
    void whatIsOnlyKeptGivesWayBeforeAnUpload() {
        upload("slow", 30);
        clock.advance(Duration.ofSeconds(10));
        MemoryBudget.Claim kept = budget.open("busy", false);
        kept.growBy(70);
        kept.keepUntilNeeded(() -> ousted.add("kept"));

        assertThat(budget.open("busy", false).growBy(20)).isTrue();
        assertThat(ousted).containsExactly("kept");
    }

    @Test
    void oneTenantsAgentsCanAllWaitInAHeapOfOneGibibyte() {
        // A quarter of what the JVM leaves of that heap.
        MemoryBudget bodies = new MemoryBudget(240 << 20, 1, clock);

        for (int agent = 0; agent < 224; agent++) {
            assertThat(bodies.open("team", true).growBy(400 << 10)).isTrue();
        }
    }
}
