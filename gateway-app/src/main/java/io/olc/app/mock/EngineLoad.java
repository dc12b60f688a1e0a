package io.olc.app.mock;

/** The gauges of a server at one moment. */
record EngineLoad(int running, int waiting, double kvUsage, long preemptions) {}
