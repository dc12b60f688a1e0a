package io.olc.model.settings;

import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to secure connections to https endpoints.
 *
 * @param trusted empty for the JVM's own certificates
 * @param identity shown to a server that asks for one
 * @param serverName asked for and verified in place of the endpoint's host
 */
public record BackendTls(
        List<X509Certificate> trusted,
        @Nullable TlsIdentity identity,
        @Nullable String serverName) {
    public static final BackendTls DEFAULT = new BackendTls(List.of(), null, null);
}
