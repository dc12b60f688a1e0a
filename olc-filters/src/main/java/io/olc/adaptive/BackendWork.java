package io.olc.adaptive;

/**
 * A model server's running totals, from which the gateway estimates work that it was never shown. NaN is a total that
 * the server does not give.
 *
 * @param generated output tokens, counted as they are made
 * @param perSequence whether {@code generated} counts steps, in each of which every running sequence gets a token
 * @param begun sequences that have had their first token
 */
public record BackendWork(double generated, boolean perSequence, double begun, double preempted) {
    public static final BackendWork UNKNOWN = new BackendWork(Double.NaN, false, Double.NaN, Double.NaN);
}
