package io.olc.app.mock;

/** One generated token: which choice it belongs to, and where in it, both from 0. */
record MockToken(int choice, int position) {}
