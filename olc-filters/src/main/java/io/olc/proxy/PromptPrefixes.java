package io.olc.proxy;

import io.olc.llm.request.LlmRequest;
import io.olc.llm.request.PromptLayout.Stretch;
import io.olc.model.RunningHash;
import io.olc.pool.cache.Affinity;
import java.util.ArrayList;
import java.util.List;

/** Hashes a prompt's beginnings, so that two calls share a hash where they could share a backend's cache. */
final class PromptPrefixes {

    /** About 250,000 tokens. Hashing more would hold up the event loop. */
    private static final int MAX_BYTES = 1 << 20;

    private PromptPrefixes() {}

    /** @param cache names whatever else keeps prompts apart, such as the model */
    static List<Affinity.Prefix> of(LlmRequest request, String cache) {
        List<Stretch> stretches = request.prompt().layout().stretches();
        double length = stretches.stream().mapToInt(Stretch::length).sum();
        RunningHash hash = new RunningHash(cache + "\0" + request.adapter() + "\0" + request.cacheSalt());
        List<Affinity.Prefix> prefixes = new ArrayList<>();
        int hashed = 0;
        int next = Affinity.nextPrefixBytes(0);
        for (Stretch stretch : stretches) {
            for (int at = stretch.from(); at < stretch.to() && next <= Math.min(length, MAX_BYTES); ) {
                int bytes = Math.min(stretch.to() - at, next - hashed);
                hash.add(request.body(), at, bytes);
                at += bytes;
                hashed += bytes;
                if (hashed == next) {
                    prefixes.add(new Affinity.Prefix(hash.value(), hashed / length));
                    next = Affinity.nextPrefixBytes(next);
                }
            }
        }
        return prefixes;
    }
}
