package io.olc.model.settings;

import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;

/** A certificate, then those that signed it, and its key. */
public record TlsIdentity(List<X509Certificate> chain, PrivateKey key) {
    /** Without the key. */
    @Override
    public String toString() {
        return chain.get(0).getSubjectX500Principal().getName();
    }
}
