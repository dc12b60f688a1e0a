package io.olc.limit.local;

import io.olc.limit.LimitStore;
import io.olc.limit.QuotaBoundsContract;
import io.olc.model.ManualClock;
import java.time.Instant;
import java.util.List;

class LocalQuotaBoundsTest implements QuotaBoundsContract {
    private final LimitStore store = new LocalLimitStore(new ManualClock(Instant.parse("2027-02-01T00:00:00Z")));

    @Override
    public List<LimitStore> replicas() {
        return List.of(store);
    }
}
