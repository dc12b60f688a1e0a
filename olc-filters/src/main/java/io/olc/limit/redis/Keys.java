package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.local.CounterGroup;
import java.net.URLEncoder;
import java.util.zip.CRC32C;

/** Names keys: {@code VERSION:{TAG}:…}, to which the link adds {@code redis.prefix}. Keys with the same tag are on the same shard of a Cluster. */
public final class Keys {
    /** Enough to spread evenly over any Cluster, and few enough to keep a batcher for each. */
    static final int TAGS = 1024;

    private static final String VERSION = "1";

    private Keys() {}

    public static int tagOf(String identity) {
        CRC32C hash = new CRC32C();
        hash.update(identity.getBytes(UTF_8));
        return (int) (hash.getValue() % TAGS);
    }

    /** A tenant's counters share a tag, so that one script decides them all. */
    static int tagOf(CounterGroup.Id id, String values) {
        return tagOf(id.tenant().isEmpty() ? id.rule() + "/" + values : id.tenant());
    }

    static byte[] counter(int tag, CounterGroup.Id id, String values) {
        return of(
                tag, String.join(":", id.limit(), text(id.rule()), text(id.tenant()), text(values), text(id.period())));
    }

    /** Beside a quota's key, and on its shard. */
    static byte[] leasesOf(byte[] quota) {
        return new String(quota, UTF_8).replace("}:", "}:leased-").getBytes(UTF_8);
    }

    public static byte[] of(int tag, String name) {
        return (VERSION + ":{" + tag + "}:" + name).getBytes(UTF_8);
    }

    /** A pattern for SCAN, of the names that match this one under any tag. */
    static String matching(String name) {
        return VERSION + ":{*}:" + name;
    }

    /** So that no colon or brace in a name can make one key out of two, or move it. */
    private static String text(String name) {
        return URLEncoder.encode(name, UTF_8);
    }
}
