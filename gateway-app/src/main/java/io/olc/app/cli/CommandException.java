package io.olc.app.cli;

/** A failure that the user can mend. Its message is all that is printed. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public CommandException(String message) {
        super(message);
    }
}
