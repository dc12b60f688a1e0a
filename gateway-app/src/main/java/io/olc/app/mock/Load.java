package io.olc.app.mock;

/** The gauges of a server at one moment. */
record Load(int running, int waiting, double kvUsage, long preemptions) {}
