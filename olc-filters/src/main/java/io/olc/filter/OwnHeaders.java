package io.olc.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.call.Call;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.model.Durations;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.UriUtils;

/** The response headers that the gateway writes, in place of any that a backend sent under the same names. */
final class OwnHeaders {

    /** Past this, some official SDKs retry at once and one sleeps for however long it is told. */
    private static final long MAX_RETRY_WAIT_MILLIS = 60_000;

    private record Names(String limit, String remaining, String reset) {
        static Names of(String unit) {
            return new Names("x-ratelimit-limit-" + unit, "x-ratelimit-remaining-" + unit, "x-ratelimit-reset-" + unit);
        }
    }

    private static final Names REQUESTS = Names.of("requests");
    private static final Names TOKENS = Names.of("tokens");

    private OwnHeaders() {}

    static void addTo(HttpHeaders headers, Call call) {
        headers.set(Call.ID_HEADER, call.id());
        if (call.limitResult() != null) {
            addLimit(headers, REQUESTS, call.limitResult().tightest(true));
            addLimit(headers, TOKENS, call.limitResult().tightest(false));
            if (call.verdict().session() != null) {
                call.limitResult().readings().forEach(reading -> addSession(headers, reading));
            }
        }
    }

    private static void addSession(HttpHeaders headers, Reading reading) {
        if (reading.limit().kind() == Limit.Kind.WINDOW) {
            boolean ofCalls = reading.limit().unit() == Unit.REQUESTS;
            headers.set("x-olc-session-window", Durations.format(Math.round(reading.windowMillis())));
            headers.set(
                    ofCalls ? "x-olc-session-remaining-messages" : "x-olc-session-remaining-tokens",
                    Long.toString(reading.remaining()));
        }
    }

    private static void addLimit(HttpHeaders headers, Names names, @Nullable Reading reading) {
        if (reading == null) {
            return;
        }
        long capacity = reading.capacity();
        headers.set(names.limit, Long.toString(capacity));
        headers.set(names.remaining, Long.toString(reading.remaining()));
        long untilFull = reading.millisUntilLeft(capacity);
        if (untilFull != Long.MAX_VALUE) {
            headers.set(names.reset, Durations.format(untilFull));
        }
    }

    static void addRefusal(HttpHeaders headers, Refusal refusal) {
        if (refusal.rule() != null) {
            headers.set("x-olc-rule", UriUtils.encodePath(refusal.rule(), UTF_8));
        }
        if (refusal.code().status() == 401) {
            headers.set("www-authenticate", "Bearer");
        }
        long wait = refusal.retryAfterMillis();
        if (wait > MAX_RETRY_WAIT_MILLIS) {
            headers.set("x-should-retry", "false");
        }
        if (wait > 0 && wait != Refusal.NEVER) {
            headers.set("retry-after", Long.toString((wait + 999) / 1000));
            headers.set("retry-after-ms", Long.toString(wait));
        }
    }
}
