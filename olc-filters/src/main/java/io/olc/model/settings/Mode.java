package io.olc.model.settings;

/** Whether rules refuse calls, only report what they would refuse, or are skipped. */
public enum Mode {
    ENFORCE,
    SHADOW,
    OFF
}
