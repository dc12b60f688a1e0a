package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What this replica has added to one day's totals, and how far it has seen the other writers get; see {@code sums.lua}.
 * Guarded by {@link SharedSums}.
 */
final class SharedDay {
    private static final int MAX_FIELDS_PER_ADDITION = 1000;
    private static final String LOST = "lost:";

    record Reply(
            @JsonProperty("in_step") boolean inStep,
            int losses,
            Map<String, Long> writers,
            @Nullable Map<String, Long> part) {}

    private final String replica;
    private final Map<String, Long> seen = new HashMap<>(0);

    /** Sorted, so that the first hash is made first: the script takes its absence for a loss. */
    private final NavigableMap<String, Long> untold = new TreeMap<>();

    private Map<String, Long> told = new HashMap<>(0);

    /** Sent again as it is until Redis answers. */
    private @Nullable Map<String, Long> unanswered;

    private int generation;
    private long number;
    private long lastNumber;
    private boolean repairing;
    private boolean repairEnds;

    boolean busy;
    boolean checkDue = true;

    /** @param replica never used before for this day */
    SharedDay(String replica) {
        this.replica = replica;
    }

    String writer() {
        return replica + "." + generation;
    }

    /** @param hash 0 or 1 */
    void add(int hash, String field, long more) {
        untold.merge((hash + 1) + field, more, Long::sum);
    }

    boolean caughtUp() {
        return untold.isEmpty() && unanswered == null && !repairing;
    }

    /** Whether it knows of nothing that Redis could lose. */
    boolean blank() {
        return caughtUp() && lastNumber == 0 && seen.isEmpty();
    }

    int rememberedFields() {
        return told.size();
    }

    /** Frees the memory of what it could put back. From then on that is like a stopped replica's part. */
    void retire() {
        if (caughtUp() && !busy && lastNumber > 0) {
            seen.put(writer(), lastNumber);
            generation++;
            told = new HashMap<>(0);
            number = 0;
            lastNumber = 0;
        }
    }

    byte[][] nextArguments(String indexKeptSeconds) {
        if (unanswered == null && !caughtUp()) {
            unanswered = new HashMap<>();
            while (!untold.isEmpty() && unanswered.size() < MAX_FIELDS_PER_ADDITION) {
                Map.Entry<String, Long> sum = untold.pollFirstEntry();
                unanswered.put(sum.getKey(), sum.getValue());
            }
            number++;
        }
        // What has come since the last addition was not lost, so only a repair that is under way keeps the mark.
        boolean complete = !repairing || untold.isEmpty();
        List<Object> arguments = new ArrayList<>(List.of(writer(), lastNumber, number, complete ? 1 : 0, seen.size()));
        for (Map<String, Long> pairs : List.of(seen, unanswered == null ? Map.<String, Long>of() : unanswered)) {
            pairs.forEach((name, value) -> arguments.addAll(List.of(name, value)));
        }
        arguments.add(indexKeptSeconds);
        repairEnds = complete;
        return arguments.stream().map(each -> each.toString().getBytes(UTF_8)).toArray(byte[][]::new);
    }

    void answered(Reply reply) {
        see(reply.writers);
        Map<String, Long> sent = unanswered == null ? Map.of() : unanswered;
        unanswered = null;
        if (reply.inStep) {
            addAll(sent, told);
            lastNumber = number;
            repairing &= !repairEnds;
            return;
        }
        repairing = true;
        lastNumber = reply.writers.getOrDefault(writer(), 0L);
        addAll(sent, untold);
        if (reply.part != null) {
            addAll(told, untold);
            reply.part.forEach((field, kept) -> untold.merge(field, -kept, Long::sum));
            told = new HashMap<>(reply.part);
        }
    }

    private static void addAll(Map<String, Long> sums, Map<String, Long> to) {
        sums.forEach((field, more) -> to.merge(field, more, Long::sum));
    }

    /** A mark is learnt too, so that it is put back if it is lost in turn. */
    private void see(Map<String, Long> writers) {
        writers.forEach((name, reached) ->
                seen.merge(name.startsWith(LOST) ? name.substring(LOST.length()) : name, reached, Math::max));
        seen.remove(writer());
    }

    /** How far each writer is known to have got. */
    Map<String, Long> expected() {
        Map<String, Long> expected = new HashMap<>(seen);
        expected.put(writer(), lastNumber);
        return expected;
    }

    /** @param expected from before {@code writers} were read */
    static boolean lacksWrites(Map<String, Long> writers, Map<String, Long> expected) {
        return writers.keySet().stream().anyMatch(name -> name.startsWith(LOST))
                || expected.entrySet().stream()
                        .anyMatch(writer -> writers.getOrDefault(writer.getKey(), 0L) < writer.getValue());
    }
}
