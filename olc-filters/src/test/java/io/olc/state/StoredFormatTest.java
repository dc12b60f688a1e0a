package io.olc.state;

import static io.olc.limit.TestLimits.tokensUsed;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.ManualClock;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Reset;
import io.olc.usage.Amounts;
import io.olc.usage.LocalUsageTotals;
import io.olc.usage.Total;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files are those of a real gateway, from before totals named the model that served. Never write them anew. */
class StoredFormatTest {
    private static final LocalDate DAY = LocalDate.parse("2027-01-02");

    private static Total total(String tenant, String model, long input, long output) {
        return new Total(DAY, tenant, model, model, new Amounts(1, 0, input, 0, output, 0, 0, 0, 0));
    }

    @Test
    void quotasAndTotalsOfTheFirstFormatOpenWhole(@TempDir Path directory) throws IOException {
        for (String name : List.of("limits", "usage")) {
            for (String copy : List.of(".a", ".b")) {
                Files.copy(Path.of("src/test/resources/state-v1", name + ".a"), directory.resolve(name + copy));
            }
        }
        var limits = new LocalLimitStore(new ManualClock(Instant.parse("2027-01-03T00:00:00Z")));
        var totals = new LocalUsageTotals(() -> ZoneOffset.UTC);

        StateDirectory.open(directory, Map.of("limits", limits.state(), "usage", totals))
                .close();

        var config = new LimitConfig.Quota(Unit.TOKENS, 10_000_000, Reset.NEVER, Map.of(), 0, "");
        Limit quota = Limit.of(new Limit.Owner("big", false, null, false), config, config.amount(), ZoneOffset.UTC);
        assertThat(tokensUsed(limits, new Counter(quota, "", "VS14z_S3YHXh2JExy4EL")))
                .isEqualTo(57);
        assertThat(totals.read(DAY, DAY).block())
                .containsExactly(
                        total("a", "", 0, 0),
                        total("a", "best", 10, 5),
                        total("a", "m", 10, 30),
                        total("b", "m", 10, 7));
    }
}
