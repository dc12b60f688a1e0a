package io.olc.decision;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.Api;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.web.util.UriUtils;

/**
 * The one spelling of a path, so that rules, routes and the backend all read the same one.
 *
 * @param text decoded, with no empty or dot segment and no trailing slash: what rules match
 * @param encoded what is routed and forwarded
 */
public record CanonicalPath(String text, String encoded) {

    private static final char UNDECODABLE = '\uFFFD';

    /** @throws RefusedException if servers would disagree about what the path means */
    public static CanonicalPath of(String raw) {
        if (isPlain(raw)) {
            return new CanonicalPath(raw, raw);
        }
        Deque<String> segments = new ArrayDeque<>();
        for (String encoded : raw.split("/", -1)) {
            String segment = UriUtils.decode(encoded, UTF_8);
            if (segment.chars().anyMatch(c -> c == '/' || c == '\\' || c == ';' || Character.isISOControl(c))) {
                throw invalid("has a semicolon, a backslash, a control character or an encoded slash");
            }
            if (segment.indexOf(UNDECODABLE) >= 0) {
                throw invalid("is not UTF-8");
            }
            if (segment.equals("..")) {
                if (segments.pollLast() == null) {
                    throw invalid("climbs above the root");
                }
            } else if (!segment.isEmpty() && !segment.equals(".")) {
                segments.add(segment);
            }
        }
        String text = "/" + String.join("/", segments);
        // Other services may tell a directory by its slash, and would redirect for ever without it.
        boolean keepSlash = raw.endsWith("/") && !segments.isEmpty() && Api.endingOf(text) == null;
        return new CanonicalPath(text, UriUtils.encodePath(text, UTF_8) + (keepSlash ? "/" : ""));
    }

    private static boolean isPlain(String path) {
        char previous = 0;
        for (int i = 0; i < path.length(); i++) {
            char c = path.charAt(i);
            if (c == '%' || c == ';' || c == '\\' || c > '~' || (previous == '/' && (c == '/' || c == '.'))) {
                return false;
            }
            previous = c;
        }
        return previous != '/' && previous != 0;
    }

    private static RefusedException invalid(String why) {
        return Refusal.of(ErrorCode.INVALID_REQUEST, "The path " + why + ".").toException();
    }
}
