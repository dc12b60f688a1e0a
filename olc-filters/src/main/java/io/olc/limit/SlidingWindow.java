package io.olc.limit;

import io.olc.model.Unit;
import io.olc.model.settings.WindowConfig;
import java.util.ArrayList;
import java.util.List;

/** Every call of one session in its window, and its current window. {@code window.lua} has the same arithmetic. */
public final class SlidingWindow {
    private static final long MAX_CALL_TOKENS = 0xffffffffL;

    /** One call. */
    public static final class Entry {
        public final long atMillis;
        private long tokens;
        private boolean inWindow = true;

        private Entry(long atMillis) {
            this.atMillis = atMillis;
        }
    }

    /** Oldest first. Those that have left the window stay while the current one holds them, since they make it shrink. */
    private final List<Entry> entries = new ArrayList<>(2);

    private int expired;
    private long tokens;
    private double currentMillis;
    private long activeAtMillis;
    private long shrunkAtMillis;
    private boolean begun;

    /** To look at, without a call's arriving. */
    public SlidingWindow copy() {
        SlidingWindow copy = new SlidingWindow();
        for (Entry entry : entries) {
            Entry twin = new Entry(entry.atMillis);
            twin.tokens = entry.tokens;
            copy.entries.add(twin);
        }
        copy.expired = expired;
        copy.tokens = tokens;
        copy.currentMillis = currentMillis;
        copy.activeAtMillis = activeAtMillis;
        copy.shrunkAtMillis = shrunkAtMillis;
        copy.begun = begun;
        return copy;
    }

    /** Moves the window up to a new call, whether or not that is then let in. */
    public void arrive(WindowConfig config, long nowMillis) {
        if (over(config, nowMillis)) {
            entries.forEach(entry -> entry.inWindow = false);
            entries.clear();
            expired = 0;
            tokens = 0;
            shrunkAtMillis = 0;
            currentMillis = (double) config.millis();
            begun = false;
        } else {
            currentMillis = config.grown(currentMillis, nowMillis - activeAtMillis);
        }
        activeAtMillis = nowMillis;
        while (expired < entries.size() && entries.get(expired).atMillis <= nowMillis - config.millis()) {
            Entry entry = entries.get(expired++);
            entry.inWindow = false;
            tokens -= entry.tokens;
        }
        int dropped = 0;
        while (dropped < expired && (double) entries.get(dropped).atMillis <= (double) nowMillis - currentMillis) {
            dropped++;
        }
        entries.subList(0, dropped).clear();
        expired -= dropped;
        shrinkIfDense(config, nowMillis);
    }

    /** Whether it has been silent for its time to live, or never had a call. */
    public boolean over(WindowConfig config, long nowMillis) {
        return millisToLive(config, nowMillis) <= 0;
    }

    public long millisToLive(WindowConfig config, long nowMillis) {
        return begun ? config.ttlMillis() - (nowMillis - activeAtMillis) : 0;
    }

    public boolean empty(WindowConfig config, long nowMillis) {
        return entries.isEmpty() || newest().atMillis <= nowMillis - config.millis();
    }

    private void shrinkIfDense(WindowConfig config, long nowMillis) {
        long index = entries.size() - 1L - config.shrinkAbove();
        if (index >= 0
                && nowMillis - shrunkAtMillis >= config.minMillis()
                && (double) entries.get((int) index).atMillis > (double) nowMillis - currentMillis) {
            currentMillis = config.shrunk(currentMillis);
            shrunkAtMillis = nowMillis;
        }
    }

    /** Takes a call in, with no tokens yet; or for a limit on tokens, gives them to the call just taken in. */
    public Entry take(Limit limit, long amount, long nowMillis) {
        if (limit.unit() == Unit.REQUESTS) {
            entries.add(new Entry(entries.isEmpty() ? nowMillis : Math.max(nowMillis, newest().atMillis)));
            begun = true;
            shrinkIfDense(limit.windowConfig(), nowMillis);
        } else {
            recharge(newest(), limit, amount);
        }
        return newest();
    }

    /** A call that counts as no request is taken out. */
    public void recharge(Entry entry, Limit limit, long amount) {
        long now = limit.unit() == Unit.REQUESTS ? entry.tokens * amount : Math.min(amount, MAX_CALL_TOKENS);
        tokens += entry.inWindow ? now - entry.tokens : 0;
        entry.tokens = now;
        int index = limit.unit() == Unit.REQUESTS && amount == 0 ? entries.lastIndexOf(entry) : -1;
        if (index >= 0) {
            entries.remove(index);
            expired -= entry.inWindow ? 0 : 1;
            entry.inWindow = false;
        }
    }

    /** As another replica or Redis has it. */
    public void setCurrent(double millis) {
        currentMillis = millis;
    }

    private Entry newest() {
        return entries.get(entries.size() - 1);
    }

    private long used(Limit limit) {
        return limit.unit() == Unit.REQUESTS ? entries.size() - expired : tokens;
    }

    /** @param shares how many replicas divide the allowance between them */
    public boolean fits(Limit limit, long needed, int shares) {
        return excess(limit, needed, shares) <= 0;
    }

    /** A call that fits the full limit may always have an empty window. */
    private long excess(Limit limit, long needed, int shares) {
        long allowance = limit.windowConfig().allowance(limit.capacity(), currentMillis) / shares;
        return used(limit) + needed - Math.max(allowance, Math.min(needed, limit.capacity()));
    }

    public Reading read(Limit limit, long needed, int shares, long nowMillis, boolean fits) {
        long window = limit.windowConfig().millis();
        long wait = window;
        long excess = fits ? 0 : excess(limit, needed, shares);
        for (int i = expired; excess > 0 && i < entries.size(); i++) {
            excess -= limit.unit() == Unit.REQUESTS ? 1 : entries.get(i).tokens;
            wait = excess > 0 ? window : entries.get(i).atMillis + window - nowMillis;
        }
        return Reading.ofSession(limit, (double) (used(limit) * shares), wait, fits, currentMillis);
    }
}
