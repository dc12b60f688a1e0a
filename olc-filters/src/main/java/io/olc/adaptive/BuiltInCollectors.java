package io.olc.adaptive;

import java.util.List;

/** The model servers that the gateway recognises by their metrics. */
public final class BuiltInCollectors {
    public static final List<Collector> ALL =
            List.of(new VllmCollector(), new SglangCollector(), new LlamaCppCollector(), new TgiCollector());

    private BuiltInCollectors() {}
}
