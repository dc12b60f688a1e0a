package io.olc.config;

import io.olc.config.source.FileSource;
import io.olc.config.source.UrlSource;
import java.io.IOException;
import java.nio.file.Path;

/** Where a configuration file comes from. */
public interface ConfigSource {
    /** A path, or an http or https URL. */
    static ConfigSource at(String location) {
        return location.contains("://") ? new UrlSource(location) : new FileSource(Path.of(location));
    }

    /** What error messages call the file. */
    String name();

    /** The content as it is now. A failure's message is shown to the user, after the name. */
    byte[] read() throws IOException;
}
