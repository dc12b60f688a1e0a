package io.olc.config.section;

import io.lettuce.core.RedisURI;
import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import java.time.Duration;
import java.util.Optional;

/** Reads {@code redis}. */
public final class RedisReader {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMillis(250);

    /** Limits are shared because there are several replicas. */
    private static final int DEFAULT_REPLICAS = 2;

    private static final int MAX_REPLICAS = 1000;

    private RedisReader() {}

    public static RedisConfig read(Value value) {
        Section redis = value.section("url", "timeout", "on-failure", "replicas", "ca", "prefix");
        Optional<Secret> url = redis.require("url", text -> url(text.asSecret()));
        if (url.filter(known -> !known.value().startsWith("rediss")).isPresent()) {
            redis.forbid("ca", "needs a URL with TLS: rediss:// or rediss-sentinel://");
        }
        var timeout = redis.get("timeout", Quantities::duration).orElse(DEFAULT_TIMEOUT);
        var onFailure = redis.get("on-failure", word -> Scalars.word(word, RedisConfig.OnFailure.class))
                .orElse(RedisConfig.OnFailure.LOCAL);
        int replicas = redis.get("replicas", RedisReader::replicas).orElse(DEFAULT_REPLICAS);
        var ca = redis.get("ca", Scalars::path).orElse(null);
        String prefix = redis.get("prefix", RedisReader::prefix).orElse(RedisConfig.DEFAULT_PREFIX);
        return new RedisConfig(url.orElseThrow(Skipped::new), timeout, onFailure, replicas, ca, prefix);
    }

    /** A brace would put every key on one shard, and a wildcard could not be named in an ACL. */
    private static String prefix(Value value) {
        String prefix = value.text();
        if (!prefix.matches("[\\w.:-]{1,64}")) {
            throw value.fail("must be 1 to 64 letters, digits or the signs _ . : -");
        }
        return prefix;
    }

    private static int replicas(Value value) {
        long count = Quantities.count(value);
        if (count > MAX_REPLICAS) {
            throw value.fail("must be at most " + MAX_REPLICAS);
        }
        return (int) count;
    }

    private static Secret url(Value value) {
        String url = value.text();
        boolean sentinel = url.matches("rediss?-sentinel://.*");
        if (!sentinel && !url.matches("rediss?://.*")) {
            throw value.fail("must start with redis://, rediss://, redis-sentinel:// or rediss-sentinel://");
        }
        if (!isWellFormed(url, sentinel)) {
            String form = sentinel
                    ? "redis-sentinel://[[USER]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...][/DATABASE]#MASTER"
                    : "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], with one host even for a Cluster";
            throw value.fail("must look like " + form
                    + "; percent-encode signs such as @ / ? # % in a password, and use no underscore in a host");
        }
        return new Secret(url);
    }

    /** Lettuce takes whatever it cannot split for a host's name, which would put a mistyped password in the log. */
    private static boolean isWellFormed(String url, boolean sentinel) {
        try {
            RedisURI uri = RedisURI.create(url);
            return sentinel
                    ? uri.getSentinels().stream().allMatch(RedisReader::hasHost)
                    : hasHost(uri) && !url.contains("#");
        } catch (IllegalArgumentException | IllegalStateException quotesTheUrl) {
            return false;
        }
    }

    private static boolean hasHost(RedisURI uri) {
        return uri.getHost() != null
                && uri.getHost().matches("[\\w.-]+|\\[[\\w:.%]+]|[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,7}");
    }
}
