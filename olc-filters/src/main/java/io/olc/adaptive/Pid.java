package io.olc.adaptive;

/**
 * A PID controller that steers a positive amount by factors, so that one set of gains suits any scale:
 *
 * <pre>amount *= exp(kp * (e - e') + ki * e + kd * (e - 2e' + e''))</pre>
 *
 * In this form the amount is itself the integral, so bounding it is the anti-windup. For one thread at a time.
 */
public final class Pid {
    public record Gains(double kp, double ki, double kd) {}

    private final Gains gains;
    private double amount;
    private double lastError;
    private double errorBeforeLast;

    public Pid(Gains gains, double initial) {
        this.gains = gains;
        this.amount = initial;
    }

    public double amount() {
        return amount;
    }

    /**
     * Takes one step. A caller that sees the amount go unused passes a low {@code max}, or it would wind up for nothing.
     *
     * @param pressure the signal divided by its target; the error is one minus this, and at least -1
     */
    public double step(double pressure, double min, double max) {
        double error = Math.max(-1, 1 - pressure);
        double change = gains.kp * (error - lastError)
                + gains.ki * error
                + gains.kd * (error - 2 * lastError + errorBeforeLast);
        errorBeforeLast = lastError;
        lastError = error;
        amount = Math.max(min, Math.min(max, amount * Math.exp(change)));
        return amount;
    }
}
