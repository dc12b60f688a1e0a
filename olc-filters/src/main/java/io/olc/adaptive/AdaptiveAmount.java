package io.olc.adaptive;

import io.olc.model.settings.AdaptiveConfig;
import java.time.Duration;
import java.util.Objects;

/** A limit's amount, steered so as to hold a signal at its target. One thread ticks it; any may do the rest. */
public final class AdaptiveAmount {
    private static final long PERIOD_NANOS = Duration.ofSeconds(1).toNanos();
    private static final double KP = 0.3;
    private static final double KI = 0.1;

    /** The share of the way back to the configured amount that one period covers, when there is nothing to go by. */
    private static final double DRIFT = 0.1;

    /** Calls that were refused take a while to come back. */
    private static final int PERIODS_REMEMBERED = 3;

    private final AdaptiveConfig config;
    private final long configured;
    private final Pid pid;
    private volatile double amount;
    private volatile int periodsSinceCall = PERIODS_REMEMBERED;
    private volatile int periodsSinceFull = PERIODS_REMEMBERED;
    private long periodBeganNanos;
    private boolean ticking;
    private double signalSum;
    private int signalCount;

    /**
     * @param burstSeconds how long a rate takes to earn its burst; 0 for a concurrency
     * @param scale where it starts, as a multiple of the configured amount
     */
    public AdaptiveAmount(AdaptiveConfig config, long configured, double burstSeconds, double scale) {
        this.config = config;
        this.configured = configured;
        this.amount = bounded(scale * (double) configured);
        // The burst moves with the amount and takes effect at once, so a long one magnifies every step.
        Pid.Gains gains = new Pid.Gains(
                Objects.requireNonNullElse(config.kp(), KP / Math.max(1, burstSeconds)),
                Objects.requireNonNullElse(config.ki(), KI / Math.max(1, burstSeconds / 15)),
                Objects.requireNonNullElse(config.kd(), 0.0));
        this.pid = new Pid(gains, amount);
    }

    public AdaptiveConfig config() {
        return config;
    }

    public long amount() {
        return Math.round(amount);
    }

    /** The amount as a multiple of the configured one. */
    public double scale() {
        return amount / (double) configured;
    }

    /** @param full whether the limit held the call back, or has no room for another like it */
    public void sawCall(boolean full) {
        periodsSinceCall = 0;
        if (full) {
            periodsSinceFull = 0;
        }
    }

    /** Call it many times a second; once a second it acts on the mean of what it read. */
    public void tick(Signals signals, long nowNanos) {
        double signal = signals.read(config.signal());
        if (!Double.isNaN(signal)) {
            signalSum += signal;
            signalCount++;
        }
        if (!ticking) {
            ticking = true;
            periodBeganNanos = nowNanos;
        } else if (nowNanos - periodBeganNanos >= PERIOD_NANOS) {
            amount = step(signalCount == 0 ? Double.NaN : signalSum / signalCount / config.target());
            periodBeganNanos = nowNanos;
            signalSum = 0;
            signalCount = 0;
            periodsSinceCall = Math.min(PERIODS_REMEMBERED, periodsSinceCall + 1);
            periodsSinceFull = Math.min(PERIODS_REMEMBERED, periodsSinceFull + 1);
        }
    }

    private double step(double pressure) {
        if (Double.isNaN(pressure)) {
            return drift(1);
        }
        if (periodsSinceFull < PERIODS_REMEMBERED) {
            return pid.step(pressure, (double) config.min(), (double) config.max());
        }
        if (pressure > 1) {
            // Until it holds calls back the burst magnifies nothing, so it comes down at the full gain.
            double gain = Objects.requireNonNullElse(config.ki(), KI);
            return moveTo(amount * Math.exp(gain * Math.max(-1, 1 - pressure)), pressure);
        }
        // Room that the calls leave unused says nothing about what more of them would do.
        return periodsSinceCall < PERIODS_REMEMBERED ? moveTo(amount, pressure) : drift(pressure);
    }

    private double drift(double pressure) {
        return moveTo(amount * Math.pow(1 / scale(), DRIFT), pressure);
    }

    /** Keeps the controller in step, so that it takes over without a jolt. */
    private double moveTo(double wanted, double pressure) {
        double next = bounded(wanted);
        return pid.step(pressure, next, next);
    }

    private double bounded(double value) {
        return Math.max((double) config.min(), Math.min((double) config.max(), value));
    }
}
