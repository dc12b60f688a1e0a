package io.olc.model;

/** A rule's verdict on whether a call may go on to the limits. */
public sealed interface Admission {
    record Allow() implements Admission {}

    record Deny() implements Admission {}
}
