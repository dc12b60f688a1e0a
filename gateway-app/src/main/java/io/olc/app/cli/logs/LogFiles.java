package io.olc.app.cli.logs;

import io.olc.app.cli.CommandException;
import io.olc.usage.log.LogLines;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** Opens the logs that a command is given: plain or gzipped, and {@code -} for standard input. */
public final class LogFiles {
    private LogFiles() {}

    /** @throws CommandException if one cannot be read, or they have lines and no record */
    public static void read(List<Path> logs, LogLines lines) {
        for (Path log : logs) {
            try (InputStream in = unzipped(log.toString().equals("-") ? System.in : Files.newInputStream(log))) {
                lines.add(in);
            } catch (IOException e) {
                throw new CommandException("Cannot read " + log + ": " + e);
            }
        }
        if (lines.records() == 0 && lines.damaged() + lines.otherLines() > 0) {
            throw new CommandException(summary(lines, 0) + " This is not a usage log.");
        }
    }

    public static String summary(LogLines lines, long repeats) {
        return "Records: %d. Damaged records left out: %d. Repeats left out: %d. Other lines: %d."
                .formatted(lines.records() - repeats, lines.damaged(), repeats, lines.otherLines());
    }

    private static InputStream unzipped(InputStream raw) throws IOException {
        InputStream in = new BufferedInputStream(raw);
        in.mark(2);
        int magic = in.read() | in.read() << 8;
        in.reset();
        return magic == GZIPInputStream.GZIP_MAGIC ? new GZIPInputStream(in, 1 << 16) : in;
    }
}
