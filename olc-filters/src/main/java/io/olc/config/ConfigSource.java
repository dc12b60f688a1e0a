package io.olc.config;

import java.io.IOException;

/** Where a configuration file comes from. */
public interface ConfigSource {
    /** What error messages call the file. */
    String name();

    /** The content as it is now. A failure's message is shown to the user, after the name. */
    byte[] read() throws IOException;
}
