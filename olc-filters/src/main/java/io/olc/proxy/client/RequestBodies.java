package io.olc.proxy.client;

import io.olc.call.MemoryBudget;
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
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads or passes on a request's body, within a cap. Past it they fail with a {@link RefusedException}. */
public final class RequestBodies {
    private RequestBodies() {}

    public static Refusal tooLarge(long maxBytes) {
        return Refusal.of(
                ErrorCode.REQUEST_TOO_LARGE,
                "The request body is over the limit of " + maxBytes + " bytes, which the gateway's 'max-body' sets.");
    }

    /** Copies each fragment and releases it at once, so that no ending can leak one. */
    public static Mono<byte[]> readWhole(
            Flux<DataBuffer> body, long declaredBytes, long maxBytes, MemoryBudget.Claim claim, Executor loop) {
        return Mono.create(sink -> {
            Collected collected = new Collected(
                    declaredBytes,
                    maxBytes,
                    claim,
                    () -> loop.execute(() -> sink.error(MemoryBudget.NO_ROOM.toException())));
            sink.onDispose(body.doOnNext(collected::add)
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

    /** Takes room as bytes arrive. They are kept in pieces until half have come, and only then is the whole set aside. */
    private static final class Collected {
        private static final int MAX_PIECE_BYTES = 256 * 1024;
        private static final byte[] EMPTY = {};

        private final long declaredBytes;
        private final long maxBytes;
        private final MemoryBudget.Claim claim;
        private final Runnable onOusted;
        private final List<byte[]> fullPieces = new ArrayList<>(0);
        private byte[] piece = EMPTY;
        private int inPiece;
        private long length;
        private long claimed;

        Collected(long declaredBytes, long maxBytes, MemoryBudget.Claim claim, Runnable onOusted) {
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
                throw claim.refusal(atLeast).toException();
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
                throw MemoryBudget.NO_ROOM.toException();
            }
            byte[] all = length == piece.length && length == inPiece ? piece : joined((int) length);
            piece = EMPTY;
            return all;
        }
    }
}
