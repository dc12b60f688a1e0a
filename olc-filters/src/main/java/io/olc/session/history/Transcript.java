package io.olc.session.history;

import io.olc.llm.Api;
import io.olc.model.settings.WindowConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A conversation. Messages are JSON, joined by commas.
 *
 * @param windowMillis the session's current window at {@code changedAt}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record Transcript(Api api, long changedAt, long windowMillis, byte[] system, List<Entry> turns) {
    /**
     * A question and its answer.
     *
     * @param continues whether it gives the result of a tool call in the turn before
     * @param block the block that it was unpacked from
     */
    record Entry(int id, long at, boolean continues, byte[] messages, PackedTranscript.@Nullable Block block) {
        Entry(int id, long at, boolean continues, byte[] messages) {
            this(id, at, continues, messages, null);
        }
    }

    static Transcript empty(long changedAt) {
        return new Transcript(Api.CHAT, changedAt, 0, new byte[0], List.of());
    }

    long bytes() {
        return system.length
                + turns.stream().mapToLong(turn -> turn.messages.length).sum();
    }

    /** What is left of it once the session's own life is taken into account, with the window that silence has grown. */
    Transcript at(long now, WindowConfig window) {
        long silence = now - changedAt;
        return turns.isEmpty() || silence >= window.ttlMillis()
                ? new Transcript(api, now, window.millis(), new byte[0], List.of())
                : new Transcript(api, now, (long) window.grown((double) windowMillis, silence), system, turns);
    }

    /**
     * Without the oldest turns, as far as they are outside the window or over the size. Turns that tool calls link go
     * together, when the last of them is due.
     *
     * @param keepLast whether the last turn, and those linked to it, stay whatever their age and size
     */
    Transcript evicted(long maxBytes, boolean keepLast) {
        long left = bytes();
        long linkedBytes = 0;
        int first = 0;
        for (int i = 0; i < turns.size() - (keepLast ? 1 : 0); i++) {
            linkedBytes += turns.get(i).messages.length;
            if (i + 1 < turns.size() && turns.get(i + 1).continues) {
                continue;
            }
            if (left <= maxBytes && changedAt - turns.get(i).at <= windowMillis) {
                break;
            }
            left -= linkedBytes;
            linkedBytes = 0;
            first = i + 1;
        }
        return new Transcript(api, changedAt, windowMillis, system, List.copyOf(turns.subList(first, turns.size())));
    }

    /** With the turns that a replica's copy has gained since {@code since}, in order of time. */
    Transcript merged(Transcript copy, long since) {
        // With no turns, it was deleted at `changedAt`.
        long from = turns.isEmpty() ? Math.max(since, changedAt) : since;
        Set<Integer> known = turns.stream().map(Entry::id).collect(Collectors.toSet());
        List<Entry> all = new ArrayList<>(turns);
        copy.turns.stream()
                .filter(turn -> turn.at >= from && !known.contains(turn.id))
                .forEach(all::add);
        if (all.size() == turns.size() || (!turns.isEmpty() && api != copy.api)) {
            return this;
        }
        all.sort(Comparator.comparingLong(Entry::at));
        Transcript newer = copy.changedAt >= changedAt ? copy : this;
        return new Transcript(
                copy.api, newer.changedAt, newer.windowMillis, newer.system.length > 0 ? newer.system : system, all);
    }
}
