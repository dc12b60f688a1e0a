package io.olc.limit.local;

import io.olc.limit.Bounds;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What this process's running calls hold of one quota. Guarded by its store's lock. */
public final class QuotaReservations {
    private final NavigableMap<Long, Integer> callsByChoiceBound = new TreeMap<>();
    private long charged;
    private long spent;
    private long bound;
    private long unreserved;

    /** @param atStart the call's bounds as it was admitted */
    public void add(Bounds atStart, long callCharged, long callSpent) {
        change(1, atStart, callCharged, callSpent);
    }

    /** Takes out what was added with the same figures. */
    public void remove(Bounds atStart, long callCharged, long callSpent) {
        change(-1, atStart, callCharged, callSpent);
    }

    private void change(int calls, Bounds atStart, long callCharged, long callSpent) {
        Bounds bounds = atStart.after(callCharged, callSpent);
        charged += calls * callCharged;
        spent += calls * callSpent;
        bound += calls * bounds.total();
        unreserved += calls * bounds.unreserved();
        if (bounds.largestChoice() > 0) {
            callsByChoiceBound.merge(bounds.largestChoice(), calls, (had, more) -> had + more == 0 ? null : had + more);
        }
    }

    public long charged() {
        return charged;
    }

    /** The part of the charge that streams have really used. */
    public long spent() {
        return spent;
    }

    public Bounds bounds() {
        return new Bounds(bound, unreserved, callsByChoiceBound.isEmpty() ? 0 : callsByChoiceBound.lastKey());
    }
}
