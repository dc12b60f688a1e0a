package io.olc.filter.http;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads or passes on a request's body, within a cap. Past it they fail with a {@link RefusedException}. */
public final class RequestBodies {
    private static final Refusal NO_ROOM = new Refusal(
            ErrorCode.OVERLOADED,
            "Too many request bodies are held in memory. Retry in 1s.",
            "gateway:memory",
            null,
            1000);

    private static final Refusal NEVER_ROOM = Refusal.of(
            ErrorCode.REQUEST_TOO_LARGE,
            "The request is too large for this gateway's memory. Send less, or give the gateway a larger heap.");

    private RequestBodies() {}

    /** Why the claim did not grow. A retry is advised only if it can help. */
    public static Refusal noRoom(BodyBudget.Claim claim, long more) {
        return claim.couldEverGrowBy(more) ? NO_ROOM : NEVER_ROOM;
    }

    public static Refusal tooLarge(long maxBytes) {
        return Refusal.of(ErrorCode.REQUEST_TOO_LARGE, "The request body is over the limit of " + maxBytes + " bytes.");
    }

    /** Copies each fragment and releases it at once, so that no ending can leak one. */
    public static Mono<byte[]> readWhole(
            ServerHttpRequest request, long declaredBytes, long maxBytes, BodyBudget.Claim claim) {
        return request.getBody()
                .collect(() -> new Collected(declaredBytes, maxBytes, claim), Collected::add)
                .map(Collected::bytes);
    }

    /** For a body that streams through. */
    public static Flux<DataBuffer> capped(Flux<DataBuffer> body, long maxBytes) {
        return Flux.defer(() -> {
            AtomicLong seen = new AtomicLong();
            return body.handle((fragment, sink) -> {
                if (seen.addAndGet(fragment.readableByteCount()) > maxBytes) {
                    DataBufferUtils.release(fragment);
                    sink.error(tooLarge(maxBytes).toException());
                } else {
                    sink.next(fragment);
                }
            });
        });
    }

    public static ServerWebExchange withBody(ServerWebExchange exchange, Flux<DataBuffer> body) {
        ServerHttpRequest request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return body;
            }
        };
        return exchange.mutate().request(request).build();
    }

    /** Grows with what arrives, so that a declared length alone holds no memory. */
    private static final class Collected {
        private static final byte[] EMPTY = {};

        private final long declaredBytes;
        private final long maxBytes;
        private final BodyBudget.Claim claim;
        private byte[] bytes = EMPTY;
        private int length;

        Collected(long declaredBytes, long maxBytes, BodyBudget.Claim claim) {
            this.declaredBytes = declaredBytes;
            this.maxBytes = maxBytes;
            this.claim = claim;
        }

        void add(DataBuffer fragment) {
            try {
                int size = fragment.readableByteCount();
                makeRoom((long) length + size);
                fragment.read(bytes, length, size);
                length += size;
            } finally {
                DataBufferUtils.release(fragment);
            }
        }

        private void makeRoom(long needed) {
            if (needed > maxBytes) {
                throw tooLarge(maxBytes).toException();
            }
            if (needed > bytes.length) {
                long capacity = declaredBytes >= needed ? stepTowardsDeclared(needed) : Math.min(2 * needed, maxBytes);
                if (!claim.growBy(capacity - bytes.length)) {
                    throw noRoom(claim, capacity - bytes.length).toException();
                }
                bytes = Arrays.copyOf(bytes, (int) capacity);
            }
        }

        /** Steps are counted back from the declared length, so that all the copying adds up to a seventh of it. */
        private long stepTowardsDeclared(long needed) {
            long capacity = declaredBytes;
            while (capacity / 8 >= needed) {
                capacity /= 8;
            }
            return capacity;
        }

        byte[] bytes() {
            return length == bytes.length ? bytes : Arrays.copyOf(bytes, length);
        }
    }
}
