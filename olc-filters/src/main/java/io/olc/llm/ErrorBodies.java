package io.olc.llm;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/** A refusal in the error shape of the API that was called. */
public final class ErrorBodies {
    private ErrorBodies() {}

    /**
     * Claude Code shows any 413 as a body of over 32 MB and hides the message, which for a limit names what to raise.
     * Anthropic's own API also answers too many tokens with 400.
     */
    public static int status(@Nullable Api api, Refusal refusal) {
        return api != null && api.isAnthropic() && exceedsWholeLimit(refusal)
                ? ErrorCode.INVALID_REQUEST.status()
                : refusal.code().status();
    }

    private static boolean exceedsWholeLimit(Refusal refusal) {
        return refusal.code() == ErrorCode.REQUEST_TOO_LARGE && refusal.overrun() != null;
    }

    /** The response body; OpenAI's shape where the call was to no known API. */
    public static byte[] json(@Nullable Api api, Refusal refusal, String requestId) {
        String members = members(api, refusal);
        String id = api != null && api.isAnthropic() ? ",\"request_id\":" + quoted(requestId) : "";
        return ("{" + members + id + "}").getBytes(StandardCharsets.UTF_8);
    }

    /** The error object without its braces, so that more members can follow. */
    public static String members(@Nullable Api api, Refusal refusal) {
        String message = quoted(refusal.message());
        String code = "\"code\":\"" + refusal.code().word() + "\"";
        if (api != null && api.isOllama()) {
            return "\"error\":" + message + "," + code;
        }
        if (api != null && api.isAnthropic()) {
            return "\"type\":\"error\",\"error\":{\"type\":\"" + anthropicType(refusal) + "\",\"message\":" + message
                    + "," + code + "}";
        }
        return "\"error\":{\"message\":" + message + ",\"type\":\"" + openAiType(refusal) + "\",\"param\":null," + code
                + "}";
    }

    public static String quoted(String text) {
        StringBuilder json = new StringBuilder(text.length() + 2).append('"');
        JsonStringEncoder.getInstance().quoteAsString(text, json);
        return json.append('"').toString();
    }

    private static String openAiType(Refusal refusal) {
        Refusal.Overrun overrun = refusal.overrun();
        return switch (refusal.code()) {
            case RATE_LIMIT_EXCEEDED, CONCURRENCY_LIMIT_EXCEEDED ->
                overrun == null || overrun.unit() == Unit.REQUESTS ? "requests" : "tokens";
            case INSUFFICIENT_QUOTA -> "insufficient_quota";
            case INVALID_API_KEY,
                    ACCESS_DENIED,
                    INVALID_REQUEST,
                    MODEL_NOT_FOUND,
                    NOT_FOUND,
                    SESSION_BUSY,
                    REQUEST_TOO_LARGE -> "invalid_request_error";
            case OVERLOADED, UPSTREAM_ERROR, UNAVAILABLE, UPSTREAM_TIMEOUT -> "server_error";
        };
    }

    private static String anthropicType(Refusal refusal) {
        return switch (refusal.code()) {
            case RATE_LIMIT_EXCEEDED, CONCURRENCY_LIMIT_EXCEEDED, INSUFFICIENT_QUOTA -> "rate_limit_error";
            case OVERLOADED -> "overloaded_error";
            case INVALID_API_KEY -> "authentication_error";
            case ACCESS_DENIED -> "permission_error";
            case INVALID_REQUEST, SESSION_BUSY -> "invalid_request_error";
            case MODEL_NOT_FOUND, NOT_FOUND -> "not_found_error";
            case REQUEST_TOO_LARGE -> exceedsWholeLimit(refusal) ? "invalid_request_error" : "request_too_large";
            case UPSTREAM_ERROR, UNAVAILABLE -> "api_error";
            case UPSTREAM_TIMEOUT -> "timeout_error";
        };
    }
}
