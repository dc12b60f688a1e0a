package io.olc.app.mock;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request that the mock answers with an error. */
final class Rejection extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** vLLM's errors differ in shape by the part of it that raises them. */
    private enum Source {
        KEY_CHECK,
        ROUTER,
        SCHEMA,
        API
    }

    private final Source source;
    private final int status;
    private final @Nullable String param;

    private Rejection(Source source, int status, @Nullable String param, String message) {
        super(message, null, false, false);
        this.source = source;
        this.status = status;
        this.param = param;
    }

    static Rejection badRequest(String message) {
        return new Rejection(Source.API, 400, null, message);
    }

    static Rejection badParameter(String name, String message) {
        return new Rejection(Source.API, 400, name, message);
    }

    /** A field that is missing or of the wrong type. */
    static Rejection badField(String name, String message) {
        return new Rejection(Source.SCHEMA, 400, "body." + name.replace('/', '.'), message);
    }

    static Rejection tooLarge(String message) {
        return new Rejection(Source.API, 413, null, message);
    }

    static Rejection unknownModel(String model) {
        return new Rejection(Source.API, 404, "model", "The model `" + model + "` does not exist.");
    }

    static Rejection unknownPath() {
        return new Rejection(Source.ROUTER, 404, null, "Not Found");
    }

    static Rejection unauthorized() {
        return new Rejection(Source.KEY_CHECK, 401, null, "Unauthorized");
    }

    int status() {
        return status;
    }

    /** The error in the shape of the API at this path. */
    Map<String, @Nullable Object> body(String path) {
        if (source == Source.KEY_CHECK || path.startsWith("/api/")) {
            return Json.object("error", getMessage());
        }
        if (source == Source.ROUTER) {
            return Json.object("detail", getMessage());
        }
        if (source == Source.API && path.startsWith("/v1/messages")) {
            String type = status == 404 ? "not_found_error" : "invalid_request_error";
            return Json.object("type", "error", "error", Json.object("type", type, "message", getMessage()));
        }
        String type = source == Source.SCHEMA ? "Bad Request" : status == 404 ? "NotFoundError" : "BadRequestError";
        return Json.object("error", Json.object("message", getMessage(), "type", type, "param", param, "code", status));
    }
}
