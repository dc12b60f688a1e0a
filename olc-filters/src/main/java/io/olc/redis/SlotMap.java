package io.olc.redis;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which master serves each key. It never changes once built, so any thread may read it. */
final class SlotMap {
    private final @Nullable Master[] bySlot = new Master[SlotHash.SLOT_COUNT];
    private final Map<RedisAddress, Master> masters = new HashMap<>();
    private final Set<Topology.Range> ranges;
    private final boolean complete;

    SlotMap(List<Topology.Range> ranges, Function<RedisAddress, Master> masterAt) {
        this.ranges = Set.copyOf(ranges);
        @Nullable RedisAddress[] owners = new RedisAddress[SlotHash.SLOT_COUNT];
        ranges.forEach(range -> Arrays.fill(owners, range.from(), range.to() + 1, range.master()));
        int served = 0;
        // Downwards, so that each master ends up with heartbeats under the lowest of its tags.
        for (int tag = HeartbeatReply.TAGS - 1; tag >= 0; tag--) {
            byte[] key = HeartbeatReply.key(tag);
            int slot = SlotHash.getSlot(key);
            RedisAddress owner = owners[slot];
            if (owner != null) {
                Master master = masters.computeIfAbsent(owner, masterAt);
                master.beatOn(key);
                bySlot[slot] = master;
                served++;
            }
        }
        complete = served == HeartbeatReply.TAGS;
    }

    boolean follows(List<Topology.Range> others) {
        return ranges.equals(Set.copyOf(others));
    }

    @Nullable
    Master owner(byte[] key) {
        return bySlot[SlotHash.getSlot(key)];
    }

    @Nullable
    Master at(RedisAddress endpoint) {
        return masters.get(endpoint);
    }

    Collection<Master> masters() {
        return masters.values();
    }

    boolean allAvailable() {
        return complete && masters().stream().allMatch(Master::available);
    }
}
