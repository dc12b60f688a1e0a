package io.olc.limit.local;

import java.util.ArrayList;
import java.util.List;

/**
 * How low a bucket has been since any given time. Had a call reserved less, the bucket would have been lower by that
 * much, but never below empty. So the call can get back no more than the lowest level since it reserved: the rest has
 * drained already. {@code bucket.lua} does the same.
 */
final class LowPoints {
    private static final int MAX_POINTS = 16;

    private static final class Point {
        final long atMillis;
        double level;

        Point(long atMillis, double level) {
            this.atMillis = atMillis;
            this.level = level;
        }
    }

    /** Oldest first. */
    private final List<Point> points = new ArrayList<>(2);

    /** Notes the level just before it rises. */
    void note(long nowMillis, double level) {
        while (!points.isEmpty() && last().level >= level) {
            points.remove(points.size() - 1);
        }
        if (points.isEmpty() || last().atMillis != nowMillis) {
            points.add(new Point(nowMillis, level));
        }
        if (points.size() > MAX_POINTS) {
            dropTheLeastTelling();
        }
    }

    /** Returns how much of the amount is still in the bucket, and takes that out of the levels since. */
    double giveBack(double amount, long takenAtMillis) {
        int since = points.size();
        double left = amount;
        while (since > 0 && points.get(since - 1).atMillis > takenAtMillis) {
            since--;
            left = Math.min(left, points.get(since).level);
        }
        for (int i = since; i < points.size(); i++) {
            points.get(i).level -= left;
        }
        return left;
    }

    private Point last() {
        return points.get(points.size() - 1);
    }

    /** The next point then speaks for it, which can only enlarge a refund, and by no more than the step between them. */
    private void dropTheLeastTelling() {
        int least = 1;
        for (int i = 2; i < points.size() - 1; i++) {
            if (stepAfter(i) < stepAfter(least)) {
                least = i;
            }
        }
        points.remove(least);
    }

    private double stepAfter(int index) {
        return points.get(index + 1).level - points.get(index).level;
    }
}
