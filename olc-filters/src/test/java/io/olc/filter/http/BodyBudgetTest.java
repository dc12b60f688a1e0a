package io.olc.filter.http;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BodyBudgetTest {
    private final BodyBudget budget = new BodyBudget(100);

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
        assertThat(budget.open("b", true).growBy(50)).isTrue();
    }

    @Test
    void aClaimIsReleasedOnceAndGrowsNoMore() {
        budget.open("a", false).growBy(10);
        BodyBudget.Claim claim = budget.open("a", false);
        claim.growBy(30);
        claim.release();
        claim.release();
        assertThat(claim.growBy(1)).isFalse();
        assertThat(budget.usedBytes()).isEqualTo(10);
    }
}
