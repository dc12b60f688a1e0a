package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.AdaptiveConfig;
import io.olc.model.settings.Admission;
import io.olc.model.settings.PoolSignal;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the parts of a rule that follow a pool's load: {@code deny-when} and {@code adaptive}. */
final class SignalsReader {
    private static final List<String> KINDS =
            Arrays.stream(PoolSignal.Kind.values()).map(PoolSignal.Kind::word).toList();
    private static final double MAX_LEVEL = 1e9;
    private static final double MAX_GAIN = 10;

    private final Names pools;

    SignalsReader(Declared declared) {
        this.pools = declared.pools();
    }

    Admission denyWhen(Value value) {
        Section when = value.section("pool", "signal", "above");
        Optional<PoolSignal> signal = signal(when);
        double above = when.require("above", level -> level(level, signal, 0)).orElse(0.0);
        if (isShare(signal) && above == 1) {
            when.forbid("above", "never fires, since kv-usage is at most 1");
        }
        return new Admission.DenyWhen(signal.orElseThrow(Skipped::new), above);
    }

    AdaptiveConfig adaptive(Value value, long amount) {
        Section adaptive = value.section("pool", "signal", "target", "min", "max", "kp", "ki", "kd");
        Optional<PoolSignal> signal = signal(adaptive);
        double target =
                adaptive.require("target", level -> level(level, signal, 0.001)).orElse(1.0);
        long max = adaptive.get("max", Quantities::count).orElse(amount);
        long min = adaptive.get("min", Quantities::count).orElse(Math.max(1, max / 100));
        if (min > max) {
            value.report("min is above max, which defaults to the limit's amount");
        }
        Double kp = gain(adaptive, "kp");
        Double ki = gain(adaptive, "ki");
        Double kd = gain(adaptive, "kd");
        return new AdaptiveConfig(signal.orElseThrow(Skipped::new), target, min, max, kp, ki, kd);
    }

    private static @Nullable Double gain(Section adaptive, String key) {
        return adaptive.get(key, gain -> Quantities.decimal(gain, 0, MAX_GAIN)).orElse(null);
    }

    private Optional<PoolSignal> signal(Section section) {
        Optional<String> pool = section.require("pool", pools::resolve);
        Optional<PoolSignal.Kind> kind = section.require("signal", SignalsReader::kind);
        return pool.flatMap(name -> kind.map(which -> new PoolSignal(name, which)));
    }

    private static PoolSignal.Kind kind(Value value) {
        String word = Scalars.word(value, KINDS);
        return Arrays.stream(PoolSignal.Kind.values())
                .filter(kind -> kind.word().equals(word))
                .findAny()
                .orElseThrow();
    }

    private static double level(Value value, Optional<PoolSignal> signal, double min) {
        return Quantities.decimal(value, min, isShare(signal) ? 1 : MAX_LEVEL);
    }

    private static boolean isShare(Optional<PoolSignal> signal) {
        return signal.filter(it -> it.kind() == PoolSignal.Kind.KV_USAGE).isPresent();
    }
}
