package io.olc.bench.soak;

import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;

/** What a client sets out to do, and how often in a thousand calls. */
enum Kind {
    STREAM(200),
    UNSTREAMED(202),
    EMBEDDING(40),
    PLAIN_ROUTE(20),
    TURN_WITH_HISTORY(120),
    QUEUED(35),
    LARGE_BODY(5),
    SLOW_UPLOAD(30),
    SLOW_READER(4),
    LEAVES_IN_REQUEST_HEAD(15),
    LEAVES_UPLOADING(35),
    LEAVES_QUEUED(35),
    LEAVES_AWAITING_HEAD(35),
    LEAVES_MID_STREAM(50),
    LEAVES_MID_TURN(20),
    LEAVES_WITHOUT_READING(4),
    TOO_LARGE_DECLARED(10),
    TOO_LARGE_CHUNKED(10),
    JUNK_MODEL(40),
    JUNK_PATH(40),
    JUNK_BODY(15),
    JUNK_KEY(15),
    OVER_RATE(20),
    /** Sent only at rest, to count the slots. */
    SLOT_PROBE(0);

    static final int STALL_MILLIS = 1500;
    private static final int QUEUED_MILLIS = 50;
    private static final Kind[] DECK = Stream.of(values())
            .flatMap(kind -> Stream.generate(() -> kind).limit(kind.share))
            .toArray(Kind[]::new);

    private final int share;

    Kind(int share) {
        this.share = share;
    }

    static Kind draw(Random random) {
        return DECK[random.nextInt(DECK.length)];
    }

    String title() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    boolean inSession() {
        return this == TURN_WITH_HISTORY || this == LEAVES_MID_TURN;
    }

    boolean stalls() {
        return this == SLOW_READER || this == LEAVES_WITHOUT_READING;
    }

    boolean leaves() {
        return name().startsWith("LEAVES") || this == SLOT_PROBE;
    }

    /** Whether the record shows that the call met what it was sent to meet. */
    boolean happened(SoakCall call, Logged record) {
        return switch (this) {
            case STREAM, UNSTREAMED, EMBEDDING, PLAIN_ROUTE, LARGE_BODY, SLOW_UPLOAD -> call.whole;
            case TURN_WITH_HISTORY -> call.whole && record.tokens().input() > call.asked.input();
            case QUEUED -> call.whole && record.queueMillis() >= QUEUED_MILLIS;
            case SLOW_READER -> call.whole && record.durationMillis() >= STALL_MILLIS;
            case LEAVES_IN_REQUEST_HEAD -> false; // The gateway never has a request to record.
            case LEAVES_UPLOADING -> record.cancelled() && record.model().isEmpty();
            case LEAVES_QUEUED ->
                record.cancelled()
                        && !record.model().isEmpty()
                        && record.endpoint().isEmpty();
            case LEAVES_AWAITING_HEAD ->
                record.status() == 499 && !record.endpoint().isEmpty();
            case LEAVES_MID_STREAM, LEAVES_MID_TURN, LEAVES_WITHOUT_READING, SLOT_PROBE ->
                record.cancelled() && record.status() == 200;
            case TOO_LARGE_DECLARED, TOO_LARGE_CHUNKED -> record.status() == 413;
            case JUNK_MODEL, JUNK_PATH -> record.status() == 404;
            case JUNK_BODY -> record.status() == 400;
            case JUNK_KEY -> record.status() == 401;
            case OVER_RATE -> record.code().equals("rate_limit_exceeded");
        };
    }

    /** Whether a call may end so with no fault, as when it finds no queue, or is answered before it leaves. */
    boolean mayEnd(SoakCall call, Logged record) {
        boolean served = call.whole || (leaves() && (record.cancelled() || record.completed()));
        return happened(call, record)
                || switch (this) {
                    case TOO_LARGE_DECLARED, TOO_LARGE_CHUNKED, JUNK_MODEL, JUNK_PATH, JUNK_BODY, JUNK_KEY -> false;
                    case QUEUED, LEAVES_QUEUED -> served || record.code().equals("overloaded");
                    case TURN_WITH_HISTORY, LEAVES_MID_TURN ->
                        served || record.code().equals("session_busy");
                    case SLOT_PROBE -> served || record.code().equals("concurrency_limit_exceeded");
                    default -> served;
                };
    }
}
