package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import javax.net.ssl.SSLContext;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;

/** A self-signed certificate and its key, as OpenSSL writes them. */
public record PemPair(Path cert, Path key) {
    public static PemPair create(Path directory, String name, String algorithm) throws Exception {
        Path own = Files.createTempDirectory(directory, name);
        String command = "openssl req -x509 -nodes -keyout tls.key -out tls.crt -newkey %s -subj /CN=%s"
                + " -addext subjectAltName=DNS:%<s";
        Process making = new ProcessBuilder(command.formatted(algorithm, name).split(" "))
                .directory(own.toFile())
                .start();
        assertThat(making.waitFor()).isZero();
        return new PemPair(own.resolve("tls.crt"), own.resolve("tls.key"));
    }

    public static PemPair create(Path directory, String name) throws Exception {
        return create(directory, name, "ec -pkeyopt ec_paramgen_curve:P-256");
    }

    public static void replace(Path file, Path with) throws IOException {
        Files.copy(with, file, StandardCopyOption.REPLACE_EXISTING);
    }

    /** Shows this certificate, and trusts only the other. */
    public SSLContext trusting(PemPair other) {
        return SslBundle.of(new PemSslStoreBundle(
                        PemSslStoreDetails.forCertificate("file:" + cert).withPrivateKey("file:" + key),
                        PemSslStoreDetails.forCertificate("file:" + other.cert)))
                .createSslContext();
    }

    public String yaml() {
        return "cert: " + cert + ", key: " + key;
    }
}
