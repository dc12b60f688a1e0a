package io.olc.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A key and a certificate, as PEM files, that are good for one name or address and no other. */
record SelfSigned(Path certificate, Path key) {
    /** @param subject such as {@code ip:127.0.0.1} or {@code dns:localhost} */
    static SelfSigned create(Path directory, String subject) {
        Path store = directory.resolve("tls.p12");
        String password = "changeit";
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-keystore",
                store.toString(),
                "-storepass",
                password));
        command.addAll(
                List.of(("-genkeypair -alias redis -keyalg EC -dname CN=test-redis -ext san=" + subject).split(" ")));
        try {
            new ProcessBuilder(command).start().onExit().join();
            KeyStore keys = KeyStore.getInstance(store.toFile(), password.toCharArray());
            return new SelfSigned(
                    pem(
                            directory.resolve("tls.crt"),
                            "CERTIFICATE",
                            keys.getCertificate("redis").getEncoded()),
                    pem(
                            directory.resolve("tls.key"),
                            "PRIVATE KEY",
                            keys.getKey("redis", password.toCharArray()).getEncoded()));
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("keytool made no certificate", e);
        }
    }

    private static Path pem(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return Files.write(file, List.of("-----BEGIN " + label + "-----", body, "-----END " + label + "-----"));
    }
}
