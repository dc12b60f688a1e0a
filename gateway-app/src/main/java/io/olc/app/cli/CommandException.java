package io.olc.app.cli;

/** A failure that the user can mend. Its message is all that is printed. */
final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CommandException(String message) {
        super(message);
    }
}
