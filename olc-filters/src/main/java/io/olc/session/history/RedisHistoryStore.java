package io.olc.session.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.Keys;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import io.olc.session.SessionKey;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/**
 * Conversations in Redis. A tenant's sizes are on another shard than its conversations, so a size is raised before its
 * conversation is written and lowered after: a failure between the two can only count too much.
 */
public final class RedisHistoryStore implements HistoryStore {
    public static final Duration TICK = Duration.ofSeconds(2);

    private static final long LEASE_MILLIS = 10_000;
    /** Longer than a limit's, since a conversation can be large and a failure costs a whole turn. */
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private static final int MAX_TICKS_OWED = 150;

    private final Script conversations = Script.of("history-memory.lua", "history.lua");
    private final Script sizes = Script.of("clock.lua", "history-memory.lua", "history-sizes.lua");
    private final RedisLink link;
    private final AtomicLong tokens = new AtomicLong();
    private final Map<String, RedisLease> running = new ConcurrentHashMap<>();
    /** Leases that have ended here, of which Redis may not know it yet. */
    private final Map<String, RedisLease> owed = new ConcurrentHashMap<>();

    public RedisHistoryStore(RedisLink link) {
        this.link = link;
        link.onRecovery(this::tick);
    }

    /** Renews the leases of running turns, and gives back those that Redis was away for. */
    public void tick() {
        running.values()
                .forEach(lease -> lease.step("renew", LEASE_MILLIS, PackedTranscript.NONE)
                        .onErrorComplete()
                        .subscribe());
        owed.values().removeIf(lease -> lease.ticksOwed.incrementAndGet() > MAX_TICKS_OWED);
        owed.values().forEach(lease -> lease.giveBack().onErrorComplete().subscribe());
    }

    @Override
    public Mono<Lease> begin(SessionKey session, Terms terms) {
        return Mono.defer(() -> {
            RedisLease lease = new RedisLease(session, terms);
            if (!link.available(keys(session)[0])) {
                return Mono.error(HistoryRefusals.AWAY.toException());
            }
            if (running.putIfAbsent(session.fingerprint(), lease) != null) {
                return Mono.error(HistoryRefusals.BUSY.toException());
            }
            return settled(session).then(Mono.defer(lease::take)).doOnError(failure -> lease.release());
        });
    }

    private Mono<Void> settled(SessionKey session) {
        RedisLease earlier = owed.get(session.fingerprint());
        return earlier == null ? Mono.empty() : earlier.giveBack();
    }

    @Override
    public Mono<PackedTranscript> read(SessionKey session) {
        return Mono.defer(() -> settled(session))
                .then(run(conversations, keys(session), "read"))
                .map(RedisHistoryStore::conversation);
    }

    private static PackedTranscript conversation(byte[] reply) {
        return new PackedTranscript(Arrays.copyOfRange(reply, 1, reply.length));
    }

    private static byte[][] keys(SessionKey session) {
        return keys(session.fingerprint(), "history:", "turn:");
    }

    private static byte[][] keys(String owner, String... kinds) {
        int tag = Keys.tagOf(owner);
        return Stream.of(kinds)
                .map(kind -> Keys.of(tag, kind + URLEncoder.encode(owner, UTF_8)))
                .toArray(byte[][]::new);
    }

    private Mono<byte[]> run(Script script, byte[][] keys, Object... arguments) {
        byte[][] args = Stream.of(arguments)
                .map(each ->
                        each instanceof byte[] bytes ? bytes : each.toString().getBytes(UTF_8))
                .toArray(byte[][]::new);
        return Mono.defer(() -> link.available(keys[0])
                ? link.run(script, keys, args, TIMEOUT).onErrorMap(failure -> HistoryRefusals.AWAY.toException())
                : Mono.error(HistoryRefusals.AWAY.toException()));
    }

    private final class RedisLease implements Lease {
        private final SessionKey session;
        private final Terms terms;
        private final String token = link.replica() + tokens.incrementAndGet();
        private final AtomicLong ticksOwed = new AtomicLong();
        private volatile PackedTranscript kept = PackedTranscript.NONE;
        private volatile long room;
        /** Whether Redis may hold this lease. */
        private volatile boolean taken;
        /** Whether a commit was sent. Unless it is known to have run, it is undone. */
        private volatile boolean sent;

        RedisLease(SessionKey session, Terms terms) {
            this.session = session;
            this.terms = terms;
        }

        Mono<byte[]> step(String name, long millis, PackedTranscript conversation) {
            return run(conversations, keys(session), name, token, millis, conversation.bytes);
        }

        private Mono<Long> size(String step, long bytes) {
            byte[][] keys = keys(session.tenant(), "history-sizes:", "history-ends:");
            return run(
                            sizes,
                            keys,
                            step,
                            session.fingerprint(),
                            terms.maxTenantBytes(),
                            bytes,
                            terms.ttlMillis(),
                            terms.soleTenant())
                    .map(reply -> Long.parseLong(new String(reply, UTF_8)));
        }

        Mono<Lease> take() {
            taken = true;
            // Both run to their end, so that a release cannot overtake the begin.
            return Mono.whenDelayError(
                            size("read", 0).doOnNext(left -> room = left),
                            step("begin", LEASE_MILLIS, PackedTranscript.NONE).doOnNext(reply -> {
                                taken = reply[0] == '+';
                                kept = conversation(reply);
                            }))
                    .onErrorMap(failure -> HistoryRefusals.AWAY.toException())
                    .then(Mono.defer(() -> taken ? Mono.just(this) : Mono.error(HistoryRefusals.BUSY.toException())));
        }

        @Override
        public PackedTranscript kept() {
            return kept;
        }

        @Override
        public long room() {
            return room;
        }

        @Override
        public Mono<Void> commit(PackedTranscript conversation) {
            return size("raise", conversation.size())
                    .flatMap(left -> conversation.size() > left
                            ? Mono.error(HistoryRefusals.TENANT_FULL.toException())
                            : write(conversation))
                    .doOnError(failure -> release());
        }

        private Mono<Void> write(PackedTranscript conversation) {
            sent = true;
            return step("commit", terms.ttlMillis(), conversation).flatMap(reply -> {
                if (reply[0] == '!') {
                    return size("lower", kept.size())
                            .onErrorComplete()
                            .then(Mono.error(HistoryRefusals.TENANT_FULL.toException()));
                }
                if (reply[0] != '+') {
                    return Mono.error(HistoryRefusals.LAPSED.toException());
                }
                running.remove(session.fingerprint(), this);
                return conversation.size() < kept.size()
                        ? size("lower", conversation.size()).onErrorComplete().then()
                        : Mono.empty();
            });
        }

        @Override
        public void release() {
            // In one step, so that whoever finds the session free also finds what is owed.
            running.computeIfPresent(session.fingerprint(), (fingerprint, lease) -> {
                if (lease != this) {
                    return lease;
                }
                if (taken) {
                    owed.put(fingerprint, this);
                }
                return null;
            });
            if (owed.get(session.fingerprint()) == this) {
                giveBack().onErrorComplete().subscribe();
            }
        }

        Mono<Void> giveBack() {
            return (sent ? step("undo", 0, kept) : step("release", 0, PackedTranscript.NONE))
                    .doOnNext(reply -> owed.remove(session.fingerprint(), this))
                    .then();
        }
    }
}
