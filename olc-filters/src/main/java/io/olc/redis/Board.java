package io.olc.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** A place in Redis where each replica keeps one notice, in deflated JSON, for the others to read. */
public final class Board<N> {
    private static final Logger log = LoggerFactory.getLogger(Board.class);
    private static final Script EXCHANGE = Script.of("clock.lua", "board.lua");
    /** A later version may add fields. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final RedisLink link;
    private final byte[] key;
    private final Class<N> type;

    /** @param name of the key; change it when old and new notices cannot be read alike */
    public Board(RedisLink link, String name, Class<N> type) {
        this.link = link;
        this.key = ("1:{0}:" + name).getBytes(UTF_8);
        this.type = type;
    }

    /**
     * Replaces this replica's notice and reads the others', by replica, in one atomic step. Empty if Redis is away, which
     * the link reports.
     */
    public Mono<Map<String, N>> exchange(N notice, Duration lifetime) {
        if (!link.available(key)) {
            return Mono.empty();
        }
        byte[][] args = {
            link.replica().getBytes(UTF_8),
            deflated(notice),
            Long.toString(lifetime.toMillis()).getBytes(UTF_8)
        };
        return link.run(EXCHANGE, new byte[][] {key}, args, lifetime)
                .onErrorComplete()
                // Calls wait on the link's thread, and a large fleet's notices take a while to read.
                .publishOn(Schedulers.boundedElastic())
                .map(this::read);
    }

    /** Redis's work grows with the bytes, and it sends each notice to every replica. */
    private byte[] deflated(N notice) {
        var bytes = new ByteArrayOutputStream();
        JSON.writeValue(new DeflaterOutputStream(bytes), notice);
        return bytes.toByteArray();
    }

    private Map<String, N> read(byte[] reply) {
        Map<String, N> notices = new HashMap<>();
        for (ByteBuffer rest = ByteBuffer.wrap(reply); rest.hasRemaining(); ) {
            String replica = new String(next(rest), UTF_8);
            try (var json = new InflaterInputStream(new ByteArrayInputStream(next(rest)))) {
                notices.put(replica, JSON.readValue(json, type));
            } catch (IOException | JacksonException e) {
                log.debug("Cannot read the notice of replica {}", replica, e);
            }
        }
        return notices;
    }

    private static byte[] next(ByteBuffer rest) {
        byte[] field = new byte[rest.getInt()];
        rest.get(field);
        return field;
    }
}
