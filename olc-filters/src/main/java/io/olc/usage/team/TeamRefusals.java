package io.olc.usage.team;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Resources;
import io.olc.state.Durable;
import io.olc.usage.UsageRecord;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Each tenant's last refusals at this gateway. One sender's flood leaves the others' in place. */
public final class TeamRefusals implements Durable {
    static final int OF_A_TENANT = 60;
    static final int OF_A_SENDER = 20;
    static final Duration KEPT = Duration.ofDays(2);

    /** Oldest first. */
    private final Cache<String, List<TeamRefusal>> byTenant = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(Resources.heapBytes() / 64)
            .<String, List<TeamRefusal>>weigher((tenant, refusals) -> bytes(refusals))
            .build();

    /** How many of each tenant's newest are yet to be stored, in the order in which tenants began to wait. */
    private final Map<String, Integer> unstored = new LinkedHashMap<>();

    private static int bytes(List<TeamRefusal> refusals) {
        int bytes = 0;
        for (TeamRefusal refusal : refusals) {
            bytes += refusal.bytes();
        }
        return bytes;
    }

    /** @param user null if the caller stands for its whole tenant */
    public void add(@Nullable String user, UsageRecord record) {
        if (record.tenant() != null && record.refusal() != null && !record.ownAnswer()) {
            TeamRefusal refusal = TeamRefusal.of(user, record, record.refusal());
            synchronized (this) {
                keep(record.tenant(), refusal);
                markUnstored(record.tenant(), 1);
            }
        }
    }

    private void keep(String tenant, TeamRefusal refusal) {
        byTenant.asMap().compute(tenant, (same, before) -> with(before == null ? List.of() : before, refusal));
    }

    private static List<TeamRefusal> with(List<TeamRefusal> before, TeamRefusal refusal) {
        int same = 0;
        int oldestOfSame = 0;
        for (int i = before.size() - 1; i >= 0; i--) {
            if (before.get(i).requestId().equals(refusal.requestId())) {
                return before;
            }
            if (before.get(i).sender().equals(refusal.sender())) {
                same++;
                oldestOfSame = i;
            }
        }
        List<TeamRefusal> after = new ArrayList<>(before);
        if (same >= OF_A_SENDER || after.size() >= OF_A_TENANT) {
            after.remove(same >= OF_A_SENDER ? oldestOfSame : 0);
        }
        after.add(refusal);
        return after;
    }

    List<TeamRefusal> of(String tenant) {
        return Objects.requireNonNullElse(byTenant.getIfPresent(tenant), List.of());
    }

    synchronized void markUnstored(String tenant, int count) {
        unstored.merge(tenant, count, (some, more) -> Math.min(OF_A_TENANT, some + more));
    }

    synchronized Map<String, List<TeamRefusal>> takeUnstored(int mostTenants) {
        Map<String, List<TeamRefusal>> taken = new HashMap<>();
        for (String tenant : unstored.keySet().stream().limit(mostTenants).toList()) {
            List<TeamRefusal> all = of(tenant);
            int count = Objects.requireNonNull(unstored.remove(tenant));
            if (!all.isEmpty()) {
                taken.put(tenant, all.subList(Math.max(0, all.size() - count), all.size()));
            }
        }
        return taken;
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        keep(in.readUTF(), JsonMapper.shared().readValue(in.readUTF(), TeamRefusal.class));
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        write(takeUnstored(Integer.MAX_VALUE), out);
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        write(byTenant.asMap(), out);
    }

    private static void write(Map<String, List<TeamRefusal>> refusals, DataOutput out) throws IOException {
        for (Map.Entry<String, List<TeamRefusal>> tenant : refusals.entrySet()) {
            for (TeamRefusal refusal : tenant.getValue()) {
                out.writeUTF(tenant.getKey());
                out.writeUTF(JsonMapper.shared().writeValueAsString(refusal));
            }
        }
    }
}
