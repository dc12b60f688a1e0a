package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Where in a request's body the bytes are that decide what a backend's prefix cache sees. */
public final class PromptLayout {
    /** In the order in which they make up a prompt, whatever their order in the body. */
    enum Part {
        TOOLS,
        SYSTEM,
        CONVERSATION
    }

    /** From a byte of the body up to, but without, another. */
    public record Stretch(int from, int to) {
        public int length() {
            return to - from;
        }
    }

    /** Anthropic's API allows four cache markers. */
    private static final int MAX_GAPS = 16;

    private static final byte[] BILLING_HEADER = "\"x-anthropic-billing-header".getBytes(US_ASCII);

    private final Map<Part, Stretch> parts = new EnumMap<>(Part.class);

    /** What never reaches the model, in the body's order. */
    private final List<Stretch> gaps = new ArrayList<>(0);

    void add(Part part, int from, int to) {
        parts.put(part, new Stretch(from, to));
    }

    /** Leaves out the {@code cache_control} member with this value, and its comma. Clients move it on every turn. */
    void omitMarker(byte[] body, int valueFrom, int valueTo) {
        int before = valueFrom - 1;
        while (body[before] != ',' && body[before] != '{') {
            before--;
        }
        if (body[before] == ',') {
            omit(before, valueTo);
        } else {
            omit(before + 1, body[valueTo] == ',' ? valueTo + 1 : valueTo);
        }
    }

    /** Claude Code's first system block can change with every call, so vLLM drops it. */
    void omitIfBillingHeader(byte[] body, int stringFrom, int stringTo) {
        int end = Math.min(stringTo, stringFrom + BILLING_HEADER.length);
        if (Arrays.equals(body, stringFrom, end, BILLING_HEADER, 0, BILLING_HEADER.length)) {
            omit(stringFrom, stringTo);
        }
    }

    private void omit(int from, int to) {
        if (gaps.size() < MAX_GAPS) {
            gaps.add(new Stretch(from, to));
        }
    }

    /** In the prompt's order. */
    public List<Stretch> stretches() {
        List<Stretch> stretches = new ArrayList<>();
        for (Stretch part : parts.values()) {
            int from = part.from;
            for (Stretch gap : gaps) {
                if (gap.from >= from && gap.to <= part.to) {
                    stretches.add(new Stretch(from, gap.from));
                    from = gap.to;
                }
            }
            stretches.add(new Stretch(from, part.to));
        }
        return stretches;
    }
}
