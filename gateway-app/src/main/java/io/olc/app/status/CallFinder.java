package io.olc.app.status;

import io.olc.app.admin.AdminException;
import io.olc.decision.RequestTags;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Finds a call by its request id or its caller's, in this replica's memory or by asking the others. */
final class CallFinder {
    private static final int LOOKS_PER_PERIOD = 8;
    private static final long MOST_PERIODS = 6;

    private static final Pattern BLANKS = Pattern.compile("[\\s\\p{Z}\\p{Cf}]+");
    private static final Pattern LABEL = Pattern.compile("(?i)^<? ?[\"']?(x-)?request[-_ ]?id[\"']? ?[:= ] ?");
    private static final Pattern QUOTED = Pattern.compile("^[\"'`](.*)[\"'`],?$");

    record Located(String replica, EndedCall call) {}

    /**
     * @param awaited the replicas that have yet to answer
     * @param unreachable those that cannot be asked
     */
    record Search(@Nullable Located found, int awaited, int unreachable, boolean redisAway) {}

    private final RecentCalls calls;
    private final Supplier<String> ownName;
    private final @Nullable FleetBoard board;

    CallFinder(RecentCalls calls, Supplier<String> ownName, @Nullable FleetBoard board) {
        this.calls = calls;
        this.ownName = ownName;
        this.board = board;
    }

    /** Without what comes along when an id is copied from a header, a log or a chat. */
    static String unwrapped(String pasted) {
        String spaced = BLANKS.matcher(pasted).replaceAll(" ").strip();
        String id = QUOTED.matcher(LABEL.matcher(spaced).replaceFirst("")).replaceFirst("$1");
        String joined = id.replace(" ", "").toLowerCase(Locale.ROOT);
        return EndedCall.GATEWAYS_ID.matcher(joined).matches() ? joined : id;
    }

    static boolean mayBeId(String text) {
        return !text.isEmpty() && text.length() <= RequestTags.MAX_RECORDED_CHARS;
    }

    /** What is known so far. Ask again for the answers that are awaited. */
    Search search(String requestId) {
        List<EndedCall> here = calls.withIds(Set.of(requestId));
        if (!here.isEmpty() || board == null) {
            return new Search(here.isEmpty() ? null : new Located(ownName.get(), here.get(0)), 0, 0, false);
        }
        board.ask(requestId);
        FleetBoard.Others others = board.others();
        int awaited = 0;
        for (FleetBoard.Notice notice : others.notices()) {
            for (EndedCall call : notice.found()) {
                if (call.hasId(requestId)) {
                    return new Search(new Located(notice.report().name(), call), 0, 0, false);
                }
            }
            awaited += notice.searched().contains(requestId) ? 0 : 1;
        }
        return new Search(null, awaited, others.silent(), others.away());
    }

    /** Waits for the answers, for long enough that a killed replica's notice expires. */
    Mono<Located> find(String requestId) {
        if (!mayBeId(requestId)) {
            throw new AdminException(400, "'id' must be a whole x-request-id, the gateway's or the caller's.");
        }
        Duration pause = board == null ? Duration.ZERO : board.period().dividedBy(LOOKS_PER_PERIOD);
        return Mono.fromSupplier(() -> search(requestId))
                .subscribeOn(Schedulers.boundedElastic())
                .repeatWhen(searches ->
                        searches.take(MOST_PERIODS * LOOKS_PER_PERIOD).delayElements(pause))
                .takeUntil(search -> search.awaited() == 0)
                .last()
                .map(CallFinder::foundIn);
    }

    private static Located foundIn(Search search) {
        Located found = search.found();
        if (found != null) {
            return found;
        }
        int unheard = search.awaited() + search.unreachable();
        if (search.redisAway()) {
            throw new AdminException(
                    503, "This replica does not have that call, and cannot ask others while Redis is away.");
        }
        if (unheard > 0) {
            throw new AdminException(
                    503, "The call was not found, but " + unheard + " of the replicas did not answer.");
        }
        throw new AdminException(404, "No call with that id has ended lately. Try the usage log.");
    }
}
