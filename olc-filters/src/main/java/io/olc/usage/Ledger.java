package io.olc.usage;

import io.olc.model.Resources;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A way to sort each tenant's calls into the rows of a day. In all but the bill, a {@link Total}'s model is a kind of row
 * and its served model is a name of that kind. Names that found no room are in the row of {@link #REST} and their kind.
 */
public enum Ledger {
    BILL("usage", UsageTotals.KEPT_DAYS, 1),
    /** Names are hours since the day began. */
    HOURS("usage-hours", 2, 32),
    /** By key, and by each recorded tag. */
    NAMES("usage-names", 31, 256);

    public static final String HOUR = "hour";
    public static final String KEY = "key";
    /** The tag's name follows. */
    public static final String TAG = "tag.";

    public static final String REST = CallMetrics.OTHER;
    public static final int MAX_KEYS = 100;
    public static final int MAX_TAG_VALUES = 50;

    private static final long HOUR_MILLIS = 3_600_000;
    private static final List<String> HOUR_NAMES =
            IntStream.range(0, 48).mapToObj(String::valueOf).toList();

    /** In {@code state-dir} and in Redis. */
    public final String storedAs;

    public final int keptDays;
    private final int heapDivisor;

    Ledger(String storedAs, int keptDays, int heapDivisor) {
        this.storedAs = storedAs;
        this.keptDays = keptDays;
        this.heapDivisor = heapDivisor;
    }

    /** What a day's names may take, beyond each tenant's first few. */
    long bytesPerDay() {
        return Resources.heapBytes() / heapDivisor;
    }

    void add(DayTotals day, long millisOfDay, String tenant, UsageRecord record) {
        switch (this) {
            case BILL -> day.add(tenant, record);
            case HOURS ->
                day.add(tenant, HOUR, HOUR_NAMES.get((int) (millisOfDay / HOUR_MILLIS)), HOUR_NAMES.size(), record);
            case NAMES -> {
                day.add(tenant, KEY, Objects.requireNonNullElse(record.keyId(), ""), MAX_KEYS, record);
                record.tags().forEach((tag, value) -> day.add(tenant, TAG + tag, value, MAX_TAG_VALUES, record));
            }
        }
    }
}
