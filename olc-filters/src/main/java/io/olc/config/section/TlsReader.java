package io.olc.config.section;

import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.TlsIdentity;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SNIHostName;
import org.springframework.boot.ssl.pem.PemContent;

/** Reads {@code tls}, and the PEM files that it names. Those are watched like the file itself. */
public final class TlsReader {
    private TlsReader() {}

    public static TlsIdentity listener(Value value) {
        return identity(value.section("cert", "key")).orElseThrow(Skipped::new);
    }

    static BackendTls backend(Value value, List<URI> endpoints) {
        Section tls = value.section("ca", "cert", "key", "server-name");
        if (!endpoints.isEmpty() && endpoints.stream().noneMatch(PoolConfig::isHttps)) {
            value.report("has no effect, since no endpoint is https");
        }
        return new BackendTls(
                tls.get("ca", TlsReader::certificates).orElse(List.of()),
                tls.has("cert") || tls.has("key") ? identity(tls).orElse(null) : null,
                tls.get("server-name", TlsReader::serverName).orElse(null));
    }

    private static Optional<TlsIdentity> identity(Section tls) {
        Optional<List<X509Certificate>> chain = tls.require("cert", TlsReader::chain);
        Optional<TlsIdentity> identity = tls.require("key", TlsReader::privateKey)
                .flatMap(key -> chain.map(certificates -> new TlsIdentity(certificates, key)));
        // A renewal writes two files, and between them every handshake would fail.
        if (identity.isPresent() && !belongTogether(identity.get())) {
            tls.forbid("key", "is not the key of the first certificate in cert");
        }
        return identity;
    }

    private static boolean belongTogether(TlsIdentity identity) {
        try {
            Signature signature = Signature.getInstance(
                    switch (identity.key().getAlgorithm()) {
                        case "RSA", "RSASSA-PSS" -> "SHA256withRSA";
                        case "EC" -> "SHA256withECDSA";
                        default -> identity.key().getAlgorithm();
                    });
            signature.initSign(identity.key());
            byte[] signed = signature.sign();
            signature.initVerify(identity.chain().get(0).getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static List<X509Certificate> chain(Value value) {
        List<X509Certificate> chain = certificates(value).stream().distinct().toList();
        for (int i = 1; i < chain.size(); i++) {
            if (!chain.get(i - 1).getIssuerX500Principal().equals(chain.get(i).getSubjectX500Principal())) {
                throw value.isNot("a chain in which each certificate is followed by the one that signed it");
            }
        }
        return chain;
    }

    private static List<X509Certificate> certificates(Value value) {
        try {
            return pem(value).getCertificates();
        } catch (IllegalStateException | IllegalArgumentException e) {
            throw value.isNot("a PEM file of certificates");
        }
    }

    private static PrivateKey privateKey(Value value) {
        try {
            return Optional.ofNullable(pem(value).getPrivateKey()).orElseThrow(IllegalStateException::new);
        } catch (IllegalStateException | IllegalArgumentException e) {
            throw value.isNot("a PEM file with a private key that needs no password");
        }
    }

    private static PemContent pem(Value value) {
        String path = Scalars.nonEmpty(value);
        // The message for a missing file would quote a key that was pasted here.
        if (path.contains("-----")) {
            throw value.fail("expected a file's path, found PEM text");
        }
        return PemContent.of(value.placeholders().fileText(path, value).orElseThrow(Skipped::new));
    }

    private static String serverName(Value value) {
        try {
            return new SNIHostName(Scalars.nonEmpty(value)).getAsciiName();
        } catch (IllegalArgumentException e) {
            throw value.isNot("a host name");
        }
    }
}
