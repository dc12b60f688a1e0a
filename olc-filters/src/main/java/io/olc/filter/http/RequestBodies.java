package io.olc.filter.http;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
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
    public static final Refusal NO_ROOM = new Refusal(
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
            ServerHttpRequest request, long declaredBytes, long maxBytes, BodyBudget.Claim claim, Executor loop) {
        return Mono.create(sink -> {
            Collected collected = new Collected(
                    declaredBytes, maxBytes, claim, () -> loop.execute(() -> sink.error(NO_ROOM.toException())));
            sink.onDispose(request.getBody()
                    .doOnNext(collected::add)
                    .then(Mono.fromSupplier(collected::bytes))
                    .subscribe(sink::success, sink::error));
        });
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

    /** Takes room as bytes arrive. They are kept in pieces until half have come, and only then is the whole set aside. */
    private static final class Collected {
        private static final int MAX_PIECE_BYTES = 256 * 1024;
        private static final byte[] EMPTY = {};

        private final long declaredBytes;
        private final long maxBytes;
        private final BodyBudget.Claim claim;
        private final Runnable onOusted;
        private final List<byte[]> fullPieces = new ArrayList<>(0);
        private byte[] piece = EMPTY;
        private int inPiece;
        private long length;
        private long claimed;

        Collected(long declaredBytes, long maxBytes, BodyBudget.Claim claim, Runnable onOusted) {
            this.declaredBytes = declaredBytes;
            this.maxBytes = maxBytes;
            this.claim = claim;
            this.onOusted = onOusted;
        }

        void add(DataBuffer fragment) {
            try {
                boolean first = length == 0;
                long needed = length + fragment.readableByteCount();
                if (needed > maxBytes) {
                    throw tooLarge(maxBytes).toException();
                }
                while (length < needed) {
                    if (inPiece == piece.length) {
                        grow(needed);
                    }
                    int size = (int) Math.min(needed - length, piece.length - inPiece);
                    fragment.read(piece, inPiece, size);
                    inPiece += size;
                    length += size;
                }
                if (first && length != declaredBytes) {
                    claim.uploading(onOusted);
                }
            } finally {
                DataBufferUtils.release(fragment);
            }
        }

        private void grow(long needed) {
            boolean whole = needed <= declaredBytes && declaredBytes <= 2 * needed;
            long capacity = whole ? declaredBytes : Math.max(needed, length + Math.min(length, MAX_PIECE_BYTES));
            long atLeast = Math.max(capacity, declaredBytes) - claimed;
            if (!claim.growBy(capacity - claimed, declaredBytes)) {
                throw noRoom(claim, atLeast).toException();
            }
            claimed = capacity;
            if (whole) {
                piece = joined((int) declaredBytes);
                inPiece = (int) length;
            } else {
                fullPieces.add(piece);
                piece = new byte[(int) (capacity - length)];
                inPiece = 0;
            }
        }

        private byte[] joined(int capacity) {
            ByteBuffer all = ByteBuffer.allocate(capacity);
            fullPieces.forEach(all::put);
            fullPieces.clear();
            return all.put(piece, 0, inPiece).array();
        }

        byte[] bytes() {
            if (!claim.hold()) {
                throw NO_ROOM.toException();
            }
            byte[] all = length == piece.length && length == inPiece ? piece : joined((int) length);
            piece = EMPTY;
            return all;
        }
    }
}
