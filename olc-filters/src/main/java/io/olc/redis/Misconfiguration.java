package io.olc.redis;

import io.netty.handler.ssl.NotSslRecordException;
import java.security.cert.CertificateException;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Tells a failure that someone must mend from an outage, which passes. A failure that could be either counts as an
 * outage, so that no outage keeps a replica from serving: a name that does not resolve, a closed port, silence.
 */
final class Misconfiguration {
    private static final Pattern REFUSAL = Pattern.compile(String.join(
            "|",
            "^(WRONGPASS|NOAUTH|NOPERM|DENIED)\\b",
            "^ERR .*(?i:\\bAUTH\\b|password|\\bACL\\b|user executing the script)",
            "^ERR (unknown command|DB index|invalid DB index|SELECT is not allowed)",
            "^Sentinel knows no master",
            "fatal alert: (certificate_required|bad_certificate|handshake_failure|protocol_version)"));

    private Misconfiguration() {}

    /** The cause, for an operator; null if it may be an outage. */
    static @Nullable String in(Throwable failure) {
        String cause = Connector.describe(failure);
        for (Throwable each = failure; each != null; each = each.getCause()) {
            if (each instanceof NotSslRecordException) {
                return "redis.url asks for TLS, and the server answers without it";
            }
            if (each instanceof SSLException && each.getCause() instanceof CertificateException) {
                return "its certificate is not trusted: " + cause;
            }
        }
        return REFUSAL.matcher(cause).find() ? cause : null;
    }
}
