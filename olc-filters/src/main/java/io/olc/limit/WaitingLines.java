package io.olc.limit;

import io.olc.model.Clock;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds calls for a rule's {@code max-wait}, in a line at each rate or concurrency. Only the first of a line asks the store,
 * and no call passes an earlier one that waits at a counter of its own. The lines are this replica's. Thread-safe.
 */
final class WaitingLines {
    private static final int PLACES = 10_000;
    private static final int PLACES_PER_TENANT = 2_500;

    /** Nothing tells this replica when another gives something back. */
    private static final long FIRST_LOOKS_EVERY_MILLIS = 100;

    /** The others are woken when they come first, and look only for their deadline or a client that has left. */
    private static final long OTHERS_LOOK_EVERY_MILLIS = 1000;

    /** A counter, whatever its amount is by now. */
    private record Place(String rule, String limit, String tenant, String values) {
        static Place of(Counter counter) {
            return new Place(
                    counter.limit().owner().rule(), counter.limit().name(), counter.tenant(), counter.values());
        }
    }

    private static final Comparator<Waiter> ARRIVAL =
            Comparator.<Waiter>comparingLong(waiter -> waiter.sinceNanos).thenComparingLong(waiter -> waiter.number);

    private final Map<Place, NavigableSet<Waiter>> lines = new HashMap<>();
    private final Places places = new Places(PLACES, PLACES_PER_TENANT);
    private final Clock clock;
    private long arrivals;

    WaitingLines(Clock clock) {
        this.clock = clock;
    }

    int waiting() {
        return places.taken();
    }

    /** @param attempt asks the store once, and completes on the call's loop */
    CompletableFuture<LimitResult> decide(
            WaitingRoom.Applicant call, Supplier<CompletableFuture<LimitResult>> attempt) {
        Waiter waiter = new Waiter(call, attempt, nextNumber());
        waiter.look();
        return waiter.decided;
    }

    private synchronized long nextNumber() {
        return arrivals++;
    }

    /** One of its counters at which an earlier call waits. */
    private synchronized @Nullable Counter behindOthers(Waiter waiter) {
        for (Counter counter : waiter.counters) {
            NavigableSet<Waiter> line = lines.get(Place.of(counter));
            if (line != null && ARRIVAL.compare(line.first(), waiter) < 0) {
                return counter;
            }
        }
        return null;
    }

    /** False if there is no room to wait. */
    private synchronized boolean join(Waiter waiter, Place place) {
        if (waiter.place == null && !places.enter(waiter.call.tenant())) {
            return false;
        }
        if (!place.equals(waiter.place)) {
            stepOut(waiter);
            waiter.place = place;
            lines.computeIfAbsent(place, absent -> new TreeSet<>(ARRIVAL)).add(waiter);
        }
        return true;
    }

    private synchronized void leave(Waiter waiter) {
        if (waiter.place != null) {
            stepOut(waiter);
            places.leave(waiter.call.tenant());
        }
    }

    private void stepOut(Waiter waiter) {
        Place place = waiter.place;
        if (place != null) {
            lines.computeIfPresent(place, (same, line) -> line.remove(waiter) && line.isEmpty() ? null : line);
            wakeFirst(place);
        }
    }

    private synchronized void wakeFirst(Place place) {
        NavigableSet<Waiter> line = lines.get(place);
        if (line != null) {
            line.first().call.loop().execute(line.first()::look);
        }
    }

    /** All but its place belongs to its call's loop. */
    private final class Waiter {
        final WaitingRoom.Applicant call;
        final List<Counter> counters;
        final long sinceNanos;
        final long number;
        final CompletableFuture<LimitResult> decided = new CompletableFuture<>();

        @Nullable
        Place place;

        private final Supplier<CompletableFuture<LimitResult>> attempt;
        private @Nullable Future<?> nextLook;
        private boolean asking;
        private boolean wokenMeanwhile;

        Waiter(WaitingRoom.Applicant call, Supplier<CompletableFuture<LimitResult>> attempt, long number) {
            this.call = call;
            this.counters = call.counters().stream()
                    .filter(counter -> counter.limit().waits())
                    .toList();
            this.sinceNanos = call.sinceNanos();
            this.attempt = attempt;
            this.number = number;
        }

        void look() {
            wokenMeanwhile = asking;
            if (asking || decided.isDone()) {
                return;
            }
            if (nextLook != null) {
                nextLook.cancel(false);
            }
            Counter crowded = call.gone().getAsBoolean() ? counters.get(0) : behindOthers(this);
            if (crowded == null) {
                asking = true;
                attempt.get().whenComplete(this::answered);
            } else if (!waitAt(crowded, Math.min(OTHERS_LOOK_EVERY_MILLIS, millisLeft(crowded.limit())))) {
                finish(new LimitResult(null, Refusals.ofLine(crowded.limit()), null, List.of(), false));
            }
        }

        private void answered(@Nullable LimitResult result, @Nullable Throwable error) {
            asking = false;
            if (result == null) {
                leave(this);
                decided.completeExceptionally(Objects.requireNonNull(error));
            } else if (!waitsAfter(result)) {
                finish(result);
            }
        }

        /** It waits at the limit that will take longest, unless one of them will not let it in before its deadline. */
        private boolean waitsAfter(LimitResult result) {
            Limit slowest = null;
            long longest = -1;
            for (Reading reading : result.objections()) {
                Limit limit = reading.limit();
                long millis = limit.kind() == Limit.Kind.RATE
                        ? Refusals.of(reading, call.demand().reservation()).retryAfterMillis()
                        : 0;
                if (!limit.lifts() && (!limit.waits() || millis > millisLeft(limit))) {
                    return false;
                }
                if (limit.waits() && millis > longest) {
                    slowest = limit;
                    longest = millis;
                }
            }
            for (Counter counter : counters) {
                if (counter.limit().equals(slowest)) {
                    long pause = longest == 0 ? FIRST_LOOKS_EVERY_MILLIS : Math.min(longest, FIRST_LOOKS_EVERY_MILLIS);
                    return waitAt(counter, wokenMeanwhile ? 0 : pause);
                }
            }
            return false;
        }

        private boolean waitAt(Counter counter, long millis) {
            if (call.gone().getAsBoolean() || millisLeft(counter.limit()) <= 0 || !join(this, Place.of(counter))) {
                return false;
            }
            nextLook = call.loop().schedule(this::look, millis, TimeUnit.MILLISECONDS);
            return true;
        }

        private long millisLeft(Limit limit) {
            return limit.owner().maxWaitMillis() - (clock.nanos() - sinceNanos) / 1_000_000;
        }

        private void finish(LimitResult result) {
            leave(this);
            if (result.permit() != null) {
                result.permit().afterSettling(() -> counters.forEach(counter -> wakeFirst(Place.of(counter))));
            }
            decided.complete(result);
        }
    }
}
