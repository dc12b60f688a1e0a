package io.olc.usage;

import static io.olc.usage.TestRecords.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Usage;
import io.olc.state.StateDirectory;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalUsageTotalsTest {
    private static final LocalDate DAY = LocalDate.parse("2026-03-01");
    private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
    private static final Usage USED = new Usage(10, 4, 20, false);

    private ZoneId zone = ZoneId.of("UTC");
    private final LocalUsageTotals totals = new LocalUsageTotals(() -> zone);

    private static List<Total> all(UsageTotals totals) {
        return totals.read(LocalDate.MIN, LocalDate.MAX).block();
    }

    @Test
    void callsAddUpByTenantAndModel() {
        totals.add(call(NOON, "search", "llama", Outcome.COMPLETED, USED));
        totals.add(call(NOON, "search", "llama", Outcome.CANCELLED, new Usage(1, 0, 2, true)));
        totals.add(call(NOON, "search", "llama", Outcome.REFUSED, Usage.NONE));
        totals.add(call(NOON, "ads", null, Outcome.FAILED, Usage.NONE));
        totals.add(call(NOON, null, "llama", Outcome.REFUSED, Usage.NONE));
        assertThat(all(totals))
                .containsExactly(
                        new Total(DAY, "ads", "", "", new Amounts(1, 0, 0, 0, 0, 0, 0, 0, 0)),
                        new Total(DAY, "search", "llama", "llama", new Amounts(2, 1, 11, 4, 22, 1, 2, 0, 0)));
    }

    @Test
    void theDayFollowsTheZoneInForce() {
        Instant midnightInTokyo = Instant.parse("2026-03-01T15:00:00Z");
        totals.add(call(midnightInTokyo, "a", "llama", Outcome.COMPLETED, USED));
        zone = ZoneId.of("Asia/Tokyo");
        totals.add(call(midnightInTokyo, "b", "llama", Outcome.COMPLETED, USED));
        totals.add(call(midnightInTokyo.minusMillis(1), "c", "llama", Outcome.COMPLETED, USED));
        assertThat(totals.read(DAY, DAY).block()).extracting(Total::tenant).containsExactly("a", "c");
        assertThat(totals.read(DAY.plusDays(1), LocalDate.MAX).block())
                .extracting(Total::tenant)
                .containsExactly("b");
    }

    @Test
    void callersCannotMintRowsYetNothingIsLost() {
        for (int i = 0; i < 100; i++) {
            totals.add(call(NOON, "search", "refused-" + i, Outcome.REFUSED, Usage.NONE));
            totals.add(call(NOON, "search", "served-" + i, Outcome.COMPLETED, USED));
        }
        totals.add(call(NOON, "search", "llama", Outcome.COMPLETED, USED));
        totals.add(call(NOON, "ads", "served-99", Outcome.COMPLETED, USED));
        assertThat(all(totals))
                .extracting(Total::model)
                .hasSize(DayTotals.MAX_MODELS_FOR_UNLISTED + 2)
                .contains("other", "served-0", "llama", "served-99")
                .noneMatch(model -> model.startsWith("refused"));
        assertThat(all(totals).stream()
                        .mapToLong(total -> total.amounts().outputTokens())
                        .sum())
                .isEqualTo(102 * 20);
    }

    @Test
    void aRestartKeepsTheLatestDays(@TempDir Path directory) throws IOException {
        try (var state = StateDirectory.open(directory, Map.of("usage", totals))) {
            for (int round = 0; round < 2; round++) {
                for (int day = 0; day <= UsageTotals.KEPT_DAYS; day++) {
                    totals.add(call(NOON.plus(Duration.ofDays(day)), "search", "llama", Outcome.COMPLETED, USED));
                }
                state.save();
            }
        }
        var restarted = new LocalUsageTotals(() -> zone);
        StateDirectory.open(directory, Map.of("usage", restarted)).close();
        assertThat(all(restarted))
                .isEqualTo(all(totals))
                .hasSize(UsageTotals.KEPT_DAYS)
                .startsWith(new Total(
                        DAY.plusDays(1), "search", "llama", "llama", new Amounts(2, 0, 20, 8, 40, 0, 0, 0, 0)));
    }

    @Test
    void aPastDayKeepsItsRowsAndCanStillBeAddedTo() throws IOException {
        for (int day = 0; day < 5; day++) {
            totals.add(call(NOON.plus(Duration.ofDays(day)), "a", "llama", Outcome.COMPLETED, USED));
        }
        totals.writeChanges(new DataOutputStream(OutputStream.nullOutputStream()));
        assertThat(all(totals)).hasSize(5);

        totals.add(call(NOON, "a", "llama", Outcome.COMPLETED, USED));

        assertThat(all(totals))
                .extracting(total -> total.amounts().inputTokens())
                .containsExactly(20L, 10L, 10L, 10L, 10L);
    }
}
