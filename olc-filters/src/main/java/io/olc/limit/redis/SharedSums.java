package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.link.Script;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.json.JsonMapper;

/** Totals that every replica adds to, exactly once and through outages; see {@code sums.lua}. */
public final class SharedSums {
    private static final int KIND = 4;
    private static final int MAX_FIELDS_PER_BATCH = 1000;
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);

    private final Script read = Script.of("read-sums.lua");
    private final Lanes lanes;
    private final Map<String, Sums> untold = new HashMap<>();

    SharedSums(Lanes lanes) {
        this.lanes = lanes;
    }

    /** Adds to the fields of some hashes, which share the first one's shard. Each is kept for so long after a change. */
    public void add(List<String> names, List<Map<String, Long>> deltas, Duration keep) {
        int tag = Keys.tagOf(names.get(0));
        synchronized (lanes.lock) {
            for (int i = 0; i < names.size(); i++) {
                if (!deltas.get(i).isEmpty()) {
                    Sums sums = untold.computeIfAbsent(names.get(i), name -> new Sums(tag, name, keep));
                    deltas.get(i).forEach((field, more) -> sums.deltas.merge(field, more, Long::sum));
                    lanes.tell(sums);
                }
            }
        }
    }

    /** Reads the hashes at one moment. Fails if Redis is away. */
    public Mono<List<Map<String, Long>>> read(List<String> names) {
        int tag = Keys.tagOf(names.get(0));
        byte[][] keys = names.stream().map(name -> Keys.of(tag, name)).toArray(byte[][]::new);
        return Mono.defer(() -> lanes.link.run(read, keys, new byte[0][], READ_TIMEOUT))
                .subscribeOn(Schedulers.fromExecutor(lanes.link.loop()))
                .publishOn(Schedulers.boundedElastic())
                .map(json -> Stream.of(JsonMapper.shared().readValue(json, String[][].class))
                        .map(SharedSums::fields)
                        .toList());
    }

    private static Map<String, Long> fields(String[] inTurn) {
        Map<String, Long> sums = new HashMap<>();
        for (int i = 0; i < inTurn.length; i += 2) {
            sums.put(inTurn[i], Long.parseLong(inTurn[i + 1]));
        }
        return sums;
    }

    private final class Sums implements SharedKey {
        private final Mark mark = new Mark();
        private final int tag;
        private final String name;
        private final Duration keep;
        private final Map<String, Long> deltas = new HashMap<>();

        Sums(int tag, String name, Duration keep) {
            this.tag = tag;
            this.name = name;
            this.keep = keep;
        }

        @Override
        public Mark mark() {
            return mark;
        }

        @Override
        public int tag() {
            return tag;
        }

        @Override
        public byte[] name() {
            return Keys.of(tag(), name);
        }

        @Override
        public News writeTo(Batch batch) {
            Map<String, Long> sent = new HashMap<>();
            for (Iterator<Map.Entry<String, Long>> all = deltas.entrySet().iterator();
                    all.hasNext() && sent.size() < MAX_FIELDS_PER_BATCH;
                    all.remove()) {
                Map.Entry<String, Long> delta = all.next();
                sent.put(delta.getKey(), delta.getValue());
            }
            batch.add(KIND).add((double) keep.toMillis()).add(sent.size());
            sent.forEach((field, more) -> batch.addText(field.getBytes(UTF_8)).add((double) more));
            return new News() {
                @Override
                public void applied(ByteBuffer reply, long nowMillis) {
                    goOn();
                }

                @Override
                public void notApplied() {
                    sent.forEach((field, more) -> deltas.merge(field, more, Long::sum));
                }

                @Override
                public void forgotten() {
                    goOn();
                }
            };
        }

        private void goOn() {
            if (deltas.isEmpty()) {
                untold.remove(name, this);
            } else {
                lanes.tell(this);
            }
        }
    }
}
