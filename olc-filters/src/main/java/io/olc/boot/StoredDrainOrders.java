package io.olc.boot;

import io.olc.limit.redis.Keys;
import io.olc.pool.place.DrainOrders;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Keeps the drain orders in Redis, where they outlive all replicas, and puts them back if Redis loses them. */
final class StoredDrainOrders {
    private static final Logger log = LoggerFactory.getLogger(StoredDrainOrders.class);
    private static final Script REPLACE = Script.of("replace.lua");
    private static final byte[] KEY = Keys.of(0, "drain-orders");
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final int MOST_ATTEMPTS = 3;
    /** A later version may add fields. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final DrainOrders orders;
    private final RedisLink link;
    private byte[] lastRead = {};

    StoredDrainOrders(DrainOrders orders, RedisLink link) {
        this.orders = orders;
        this.link = link;
    }

    /** Merges them both ways. It blocks, and never fails: the link reports a Redis that is away. */
    void sync() {
        for (int attempt = 0; attempt < MOST_ATTEMPTS && link.available(KEY); attempt++) {
            Map<String, DrainOrders.Order> all = new TreeMap<>(orders.all());
            byte[] own = all.isEmpty() ? new byte[0] : JSON.writeValueAsBytes(all);
            byte[] stored = link.run(REPLACE, new byte[][] {KEY}, new byte[][] {lastRead, own}, TIMEOUT)
                    .onErrorComplete()
                    .block();
            if (stored == null) {
                return;
            }
            lastRead = stored;
            if (Arrays.equals(stored, own)) {
                return;
            }
            merge(stored);
        }
    }

    private void merge(byte[] stored) {
        try {
            if (stored.length > 0) {
                orders.merge(JSON.readValue(stored, new TypeReference<Map<String, DrainOrders.Order>>() {}));
            }
        } catch (JacksonException e) {
            log.warn("Replacing the drain orders in Redis, which cannot be read: {}", e.getOriginalMessage());
        }
    }
}
