package io.olc.app.admin;

/** A request that the admin API refuses, in words for the operator. */
public final class AdminException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    public AdminException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static AdminException badRequest(String message) {
        return new AdminException(400, message);
    }

    public int status() {
        return status;
    }
}
