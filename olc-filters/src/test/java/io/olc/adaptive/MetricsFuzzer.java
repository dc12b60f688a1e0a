package io.olc.adaptive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import java.util.ArrayList;
import java.util.List;

/** Each line that Prometheus's text format allows gives its value, whatever the other lines are. */
public final class MetricsFuzzer {
    private static final String NAME = "vllm:num_requests_waiting";
    private static final String LABEL = "_*[a-zA-Z]\\w*_*=_*\"(?:[^\"\\\\]|\\\\[\\\\\"n])*\"_*";
    /** Here an underscore stands for a blank or a tab. */
    private static final Pattern AFTER_NAME = Pattern.compile(
            "(?:_*\\{(?:LABEL(?:,LABEL)*,?)?_*\\}_*|_+)([-+]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?)(?:_+-?\\d+)?_*"
                    .replace("LABEL", LABEL)
                    .replace("_", "[ \t]"));

    private MetricsFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        var page = new MetricsPage(text);
        List<MetricsPage.Sample> lineByLine = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            List<MetricsPage.Sample> samples = new MetricsPage(line).samples(NAME);
            lineByLine.addAll(samples);
            if (!line.startsWith(NAME)) {
                assertEquals(List.of(), samples);
                continue;
            }
            Matcher rest = AFTER_NAME.matcher(line.substring(NAME.length()));
            if (rest.matches()) {
                double value = Double.parseDouble(rest.group(1));
                assertEquals(1, samples.size());
                assertEquals(
                        value >= 0 && Double.isFinite(value) ? value : Double.NaN,
                        samples.get(0).value(),
                        0,
                        line);
            }
        }
        assertEquals(lineByLine, page.samples(NAME));

        for (Collector collector : BuiltInCollectors.ALL) {
            BackendLoad load = collector.read(page);
            assertFalse(load.waiting() < 0 || load.running() < 0 || load.kvUsage() < 0 || load.kvUsage() > 1);
            assertEquals(load, collector.read(new MetricsPage(text.replace("\n", "\r\n"))));
        }
    }
}
