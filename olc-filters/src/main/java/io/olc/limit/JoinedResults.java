package io.olc.limit;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Makes one all-or-nothing result out of two that were decided apart. */
public final class JoinedResults {
    private JoinedResults() {}

    /** If either was refused, what the other took is given back. */
    public static LimitStore.Result both(LimitStore.Result first, LimitStore.Result second) {
        List<Reading> readings = joined(first.readings(), second.readings());
        LimitStore.Hold one = first.hold();
        LimitStore.Hold other = second.hold();
        if (one != null && other != null) {
            return new LimitStore.Result(readings, new BothHolds(one, other));
        }
        LimitStore.Hold taken = one == null ? other : one;
        if (taken != null) {
            taken.refund();
        }
        return new LimitStore.Result(readings, null);
    }

    public static CompletableFuture<List<Reading>> inOrder(List<CompletableFuture<List<Reading>>> parts) {
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done ->
                        parts.stream().flatMap(part -> part.join().stream()).toList());
    }

    private static List<Reading> joined(List<Reading> first, List<Reading> second) {
        List<Reading> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }

    private record BothHolds(LimitStore.Hold one, LimitStore.Hold other) implements LimitStore.Hold {
        @Override
        public CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation) {
            return one.extend(used, reservation).thenCombine(other.extend(used, reservation), JoinedResults::joined);
        }

        @Override
        public void end(Tokens used, boolean counted) {
            one.end(used, counted);
            other.end(used, counted);
        }
    }
}
