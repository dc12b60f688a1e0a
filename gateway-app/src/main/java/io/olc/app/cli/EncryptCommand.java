package io.olc.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.config.yaml.Cipher;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "encrypt",
        description = "Encrypts standard input with the key in OLC_SECRET_KEY, as a value for the file.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class EncryptCommand implements Callable<Integer> {
    private static final int MAX_BYTES = 64 << 10;

    @Spec
    private CommandSpec spec;

    @Option(names = "--new-key", description = "Print a new key for OLC_SECRET_KEY instead.")
    private boolean newKey;

    @Override
    public Integer call() throws IOException {
        try {
            spec.commandLine()
                    .getOut()
                    .println(newKey ? Cipher.newKey() : new Cipher(System.getenv()).encrypt(input()));
            return 0;
        } catch (IllegalArgumentException e) {
            spec.commandLine().getErr().println("Cannot encrypt: " + e.getMessage());
            return 1;
        }
    }

    private static String input() throws IOException {
        byte[] bytes = System.in.readNBytes(MAX_BYTES + 1);
        String text = new String(bytes, UTF_8).stripTrailing();
        if (text.isEmpty() || bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException("standard input must hold the value, of 1 byte to 64 KiB");
        }
        return text;
    }
}
