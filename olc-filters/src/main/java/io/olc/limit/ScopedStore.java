package io.olc.limit;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps each counter where its rule's scope says, and still decides a call's limits together. */
public record ScopedStore(LimitStore node, LimitStore cluster) implements LimitStore {
    @Override
    public CompletableFuture<Result> take(List<Counter> counters, Tokens reservation) {
        List<Counter> own = new ArrayList<>();
        List<Counter> shared = new ArrayList<>();
        for (Counter counter : counters) {
            (counter.limit().owner().shared() ? shared : own).add(counter);
        }
        if (own.isEmpty() || shared.isEmpty()) {
            return (own.isEmpty() ? cluster : node).take(counters, reservation);
        }
        // The replica's own first: they cost nothing to ask, or to give back.
        return node.take(own, reservation)
                .thenCompose(first -> first.hold() == null
                        ? CompletableFuture.completedFuture(first)
                        : cluster.take(shared, reservation).thenApply(second -> JoinedResults.both(first, second)));
    }

    @Override
    public CompletableFuture<List<Reading>> peek(List<Counter> counters, Tokens reservation) {
        return JoinedResults.inOrder(counters.stream()
                .map(counter -> storeOf(counter).peek(List.of(counter), reservation))
                .toList());
    }

    @Override
    public CompletableFuture<Reading> grant(Counter counter, long amount) {
        return storeOf(counter).grant(counter, amount);
    }

    private LimitStore storeOf(Counter counter) {
        return counter.limit().owner().shared() ? cluster : node;
    }
}
