package io.olc.model.settings;

/** A rule's verdict on whether a call may go on to the limits. */
public sealed interface Admission {
    record Allow() implements Admission {}

    record Deny() implements Admission {}

    /** Denies while the signal is above a level, and otherwise leaves the call to the next rule. */
    record DenyWhen(PoolSignal signal, double above) implements Admission {}
}
