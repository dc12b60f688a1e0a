package io.olc.app.cli;

import io.olc.config.ConfigSource;
import java.io.IOException;
import org.springframework.core.io.ClassPathResource;

/** A configuration file in the jar. */
record BuiltInFile(String name, String resource) implements ConfigSource {
    @Override
    public byte[] read() throws IOException {
        return new ClassPathResource(resource, BuiltInFile.class).getContentAsByteArray();
    }
}
