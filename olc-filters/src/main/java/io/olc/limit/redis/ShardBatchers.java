package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.model.Clock;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A batcher for each tag of a Cluster, or one for all of a single Redis. The caller of each method holds the lock. */
final class ShardBatchers {
    final Object lock;
    final RedisLink link;
    final Clock clock;
    final Duration timeout;
    final byte[] replica;
    final Script batchScript;
    final Script recallScript;

    private final @Nullable ShardBatcher[] byTag = new ShardBatcher[Keys.TAGS];
    private final List<ShardBatcher> all = new ArrayList<>();

    /** @param time the script that tells the others the time */
    ShardBatchers(Object lock, RedisLink link, Clock clock, Duration timeout, Script time) {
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

    ShardBatcher of(int tag) {
        int index = link.cluster() ? tag : 0;
        ShardBatcher batcher = byTag[index];
        if (batcher == null) {
            batcher = new ShardBatcher(this, index);
            byTag[index] = batcher;
            all.add(batcher);
        }
        return batcher;
    }

    void tell(SharedKey key) {
        of(key.tag()).tell(key);
    }

    /** Batchers that stopped for an outage try again. */
    void wakeAll() {
        all.forEach(ShardBatcher::retry);
    }

    boolean idle() {
        return all.stream().allMatch(ShardBatcher::idle);
    }

    boolean anyInDoubt() {
        return all.stream().anyMatch(ShardBatcher::inDoubt);
    }
}
