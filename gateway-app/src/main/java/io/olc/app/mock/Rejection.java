package io.olc.app.mock;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request that the mock answers with an error. */
final class Rejection extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;
    private final String type;

    Rejection(int status, String type, String message) {
        super(message, null, false, false);
        this.status = status;
        this.type = type;
    }

    static Rejection badRequest(String message) {
        return new Rejection(400, "BadRequestError", message);
    }

    static Rejection notFound(String message) {
        return new Rejection(404, "NotFoundError", message);
    }

    int status() {
        return status;
    }

    /** The error in the shape of the API at this path. */
    Map<String, @Nullable Object> body(String path) {
        if (path.startsWith("/api/")) {
            return Json.object("error", getMessage());
        }
        if (path.startsWith("/v1/messages")) {
            return Json.object("type", "error", "error", Json.object("type", type, "message", getMessage()));
        }
        return Json.object("error", Json.object("message", getMessage(), "type", type, "param", null, "code", status));
    }
}
