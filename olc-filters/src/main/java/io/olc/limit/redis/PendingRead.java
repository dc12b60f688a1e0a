package io.olc.limit.redis;

import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import java.util.ArrayList;
import java.util.List;

/** Reads counters as a call would find them, with all that this replica has told them, and takes nothing. */
class PendingRead extends PendingRequest<List<Reading>> {
    private final ShardBatchers batchers;
    private boolean fromRedis;

    PendingRead(ShardBatchers batchers, Tokens reservation) {
        super(reservation);
        this.batchers = batchers;
    }

    boolean fromRedis() {
        return fromRedis;
    }

    @Override
    boolean takes() {
        return false;
    }

    @Override
    List<Reading> answered(List<Reading> readings, long nowMillis, boolean late) {
        fromRedis |= !late;
        return readings;
    }

    @Override
    List<Reading> withoutRedis() {
        long now = batchers.clock.epochMillis();
        List<Reading> readings = new ArrayList<>(counters.size());
        for (int i = 0; i < counters.size(); i++) {
            readings.add(counters.get(i).readShare(limits.get(i), reservation, batchers.link.replicas(), now));
        }
        return readings;
    }
}
