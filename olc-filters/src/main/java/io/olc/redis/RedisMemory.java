package io.olc.redis;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;

/** How full Redis's masters are, and what they drop for it, as {@code INFO} last said. */
public final class RedisMemory {
    public static final Duration READ_EVERY = Duration.ofSeconds(10);

    private final RedisLink link;
    private Map<String, Long> evictedByServer = Map.of();
    private volatile double usedRatio;
    private volatile boolean evictsAnyKey;
    private volatile long evictedKeys;

    public RedisMemory(RedisLink link) {
        this.link = link;
    }

    /** Of the fullest master's {@code maxmemory}; 0 if none has one. */
    public double usedRatio() {
        return usedRatio;
    }

    /** Whether a full master would evict quotas and totals too. */
    public boolean evictsAnyKey() {
        return evictsAnyKey;
    }

    /** Since this replica first looked. */
    public long evictedKeys() {
        return evictedKeys;
    }

    /** Blocks. The link reports a master that is away. */
    public synchronized void read() {
        List<Map<String, String>> masters = link.onEachMaster(master ->
                        master.info().timeout(READ_EVERY, Mono.empty()).onErrorComplete())
                .map(RedisMemory::fields)
                .collectList()
                .block();
        if (masters == null || masters.isEmpty()) {
            return;
        }
        usedRatio = masters.stream()
                .filter(info -> number(info, "maxmemory") > 0)
                .mapToDouble(info -> (double) (number(info, "used_memory") - number(info, "mem_not_counted_for_evict"))
                        / (double) number(info, "maxmemory"))
                .max()
                .orElse(0);
        // Some managed services have a limit and do not show it.
        evictsAnyKey = masters.stream()
                .anyMatch(info -> info.getOrDefault("maxmemory_policy", "").startsWith("allkeys")
                        && !"0".equals(info.get("maxmemory")));
        Map<String, Long> evicted = new HashMap<>();
        masters.forEach(info -> evicted.put(info.getOrDefault("run_id", ""), number(info, "evicted_keys")));
        long more = evicted.entrySet().stream()
                .mapToLong(
                        now -> Math.max(0, now.getValue() - evictedByServer.getOrDefault(now.getKey(), now.getValue())))
                .sum();
        evictedKeys = evictedKeys() + more;
        evictedByServer = evicted;
    }

    private static Map<String, String> fields(String info) {
        return info.lines()
                .map(line -> line.split(":", 2))
                .filter(field -> field.length == 2)
                .collect(Collectors.toMap(field -> field[0], field -> field[1], (first, second) -> first));
    }

    private static long number(Map<String, String> info, String name) {
        String text = info.getOrDefault(name, "");
        return text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
    }
}
