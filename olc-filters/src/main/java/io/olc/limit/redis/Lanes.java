package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.link.RedisLink;
import io.olc.limit.redis.link.Script;
import io.olc.model.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lane for each tag of a Cluster, or one for all of a single Redis. The caller of each method holds the lock. */
final class Lanes {
    final Object lock;
    final RedisLink link;
    final Clock clock;
    final Duration timeout;
    final byte[] replica;
    final Script batchScript;
    final Script recallScript;

    private final @Nullable Lane[] byTag = new Lane[Keys.TAGS];
    private final List<Lane> all = new ArrayList<>();

    /** @param time the script that tells the others the time */
    Lanes(Object lock, RedisLink link, Clock clock, Duration timeout, Script time) {
        this.lock = lock;
        this.link = link;
        this.clock = clock;
        this.timeout = timeout;
        this.replica = link.replica().getBytes(UTF_8);
        this.batchScript = after(
                time, "wire.lua", "bucket.lua", "leases.lua", "quota.lua", "slots.lua", "window.lua", "batch.lua");
        this.recallScript = after(time, "recall.lua");
    }

    private static Script after(Script time, String... files) {
        return Script.ofSource(time.source() + "\n" + Script.of(files).source());
    }

    Lane of(int tag) {
        int index = link.cluster() ? tag : 0;
        Lane lane = byTag[index];
        if (lane == null) {
            lane = new Lane(this, index);
            byTag[index] = lane;
            all.add(lane);
        }
        return lane;
    }

    void tell(SharedKey key) {
        of(key.tag()).tell(key);
    }

    /** Lanes that stopped for an outage try again. */
    void wakeAll() {
        all.forEach(Lane::retry);
    }

    boolean idle() {
        return all.stream().allMatch(Lane::idle);
    }

    boolean anyInDoubt() {
        return all.stream().anyMatch(Lane::inDoubt);
    }
}
