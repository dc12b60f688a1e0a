package io.olc.app.cli;

import io.olc.model.Digests;
import java.security.SecureRandom;
import java.util.HexFormat;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "key", description = "Makes an API key. Give the key to the caller, and put its hash in the file.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class KeyCommand implements Runnable {
    private static final int RANDOM_BYTES = 24;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        byte[] random = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(random);
        String key = "sk-olc-" + HexFormat.of().formatHex(random);
        spec.commandLine().getOut().printf("key: %s%nsha256: %s%n", key, Digests.sha256Hex(key));
    }
}
