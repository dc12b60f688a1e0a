package io.olc.config.source;

import io.olc.config.ConfigSource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file of at most 8 MiB. Each read opens the path anew, and so follows Kubernetes' symlink swap. */
public record FileSource(Path path) implements ConfigSource {
    public static final int MAX_BYTES = 8 << 20;

    @Override
    public String name() {
        return path.toString();
    }

    @Override
    public byte[] read() throws IOException {
        if (Files.isDirectory(path)) {
            throw new IOException("is a directory, not a file");
        }
        try (InputStream in = Files.newInputStream(path)) {
            byte[] content = in.readNBytes(MAX_BYTES + 1);
            if (content.length > MAX_BYTES) {
                throw new IOException("is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
            }
            return content;
        } catch (NoSuchFileException e) {
            throw new IOException("no such file", e);
        } catch (AccessDeniedException e) {
            throw new IOException("permission denied", e);
        }
    }
}
