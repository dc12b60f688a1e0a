package io.olc.bench.wide;

import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Made-up words with Zipf's frequencies, which compress about as badly as a real conversation. */
final class Prose {
    private static final int VOCABULARY = 20_000;
    private static final int WORDS = 400_000;

    private final String text;

    Prose() {
        var random = new Random(1);
        List<String> words = Stream.generate(() -> random.ints(2 + random.nextInt(7), 'a', 'z' + 1)
                        .mapToObj(Character::toString)
                        .collect(Collectors.joining()))
                .limit(VOCABULARY)
                .toList();
        text = Stream.generate(() -> words.get((int) Math.pow(VOCABULARY, random.nextDouble()) - 1)
                        + (random.nextInt(40) == 0 ? ".\n" : " "))
                .limit(WORDS)
                .collect(Collectors.joining());
    }

    String take(int characters) {
        int start = ThreadLocalRandom.current().nextInt(text.length() - characters);
        return text.substring(start, start + characters);
    }
}
