package io.olc.pool;

import io.netty.util.NetUtil;
import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.model.Digests;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.http.ClientTls;
import io.olc.pool.http.Origin;
import java.net.InetAddress;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One model server of a pool. It outlives reloads that keep its URL. */
public final class Endpoint {
    public static final int MARK_CHARS = 12;

    /** How a call went, as far as the endpoint is to blame. */
    public enum Result {
        SERVED,
        /** A 5xx, a broken answer or a timeout. */
        FAILED,
        UNREACHABLE
    }

    /** An entry of the file, and for a {@code dns+} entry one of its name's addresses. */
    record Place(URI entry, @Nullable InetAddress address) {
        URI named() {
            return address == null ? entry : URI.create(entry.toString().substring(PoolConfig.DNS_PREFIX.length()));
        }

        URI uri() {
            if (address == null) {
                return entry;
            }
            URI named = named();
            String authority = NetUtil.toSocketAddressString(NetUtil.toAddressString(address), named.getPort());
            return URI.create(named.getScheme() + "://" + authority + named.getRawPath());
        }
    }

    record Scrape(BackendLoad load, long askedAtNanos) {}

    volatile Scrape scrape = new Scrape(BackendLoad.UNKNOWN, 0);
    volatile BackendCache cache = BackendCache.UNKNOWN;
    final Place place;
    final Health health = new Health();
    private final WorkLog work = new WorkLog();

    /** Whether it has answered a request for its models, with whatever status. */
    volatile boolean heard;

    /** The request for its models that its first calls wait for. Guarded by this. */
    @Nullable
    CompletableFuture<?> asked;

    /** Whether its models or its metrics have shown it to be vLLM or SGLang. */
    volatile boolean takesVllmFields;

    /** What it last listed; empty if it never has. */
    volatile Map<String, ModelCard> models = Map.of();

    volatile boolean wantsAnotherKey;
    volatile boolean asleep;
    volatile boolean drained;

    private final String mark;
    private final URI uri;
    private final URI named;
    private volatile Origin origin;

    Endpoint(Place place, @Nullable ClientTls tls) {
        this.place = place;
        uri = place.uri();
        mark = Digests.sha256Hex(uri.toString()).substring(0, MARK_CHARS);
        named = place.named();
        origin = new Origin(named, place.address(), tls);
    }

    /** Calls under way keep their connections, and no later call reuses those. */
    void secureWith(@Nullable ClientTls tls) {
        origin = new Origin(named, place.address(), tls);
    }

    /** What the last scrape said, however long ago that was. */
    public BackendLoad lastLoad() {
        return scrape.load();
    }

    /** What the last readable scrape said. */
    public BackendCache lastCache() {
        return cache;
    }

    /** With its address in place of the name, if it was discovered. */
    public URI uri() {
        return uri;
    }

    /** Names it to callers, the same at each replica. */
    public String mark() {
        return mark;
    }

    /** Whether it takes new calls. One that does not is no last resort either, as an ejected one is. */
    public boolean open() {
        return !asleep && !drained;
    }

    public boolean drained() {
        return drained;
    }

    public boolean asleep() {
        return asleep;
    }

    /** Whether it is healthy and open. */
    public boolean works() {
        return healthy() && open();
    }

    public boolean healthy() {
        return health.trouble() == null;
    }

    /** Why it is ejected; null while it is healthy. */
    public @Nullable String trouble() {
        return health.trouble();
    }

    /** Whether it answered 401 when it was last asked for its models. */
    public boolean wantsAnotherKey() {
        return wantsAnotherKey;
    }

    /** Whether it has answered nothing since a health check timed out. */
    public boolean silent() {
        return health.silent();
    }

    @Override
    public String toString() {
        return uri.toString();
    }

    public WorkLog work() {
        return work;
    }

    public Origin origin() {
        return origin;
    }
}
