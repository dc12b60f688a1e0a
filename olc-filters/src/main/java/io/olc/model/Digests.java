package io.olc.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.concurrent.FastThreadLocal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** SHA-256 in the two spellings that the gateway uses. */
public final class Digests {
    public static final Pattern SHA_256_HEX = Pattern.compile("[0-9a-f]{64}");

    // Looking a digest up costs more than hashing a key with it.
    private static final FastThreadLocal<MessageDigest> SHA_256 = new FastThreadLocal<>() {
        @Override
        protected MessageDigest initialValue() throws NoSuchAlgorithmException {
            return MessageDigest.getInstance("SHA-256");
        }
    };

    private Digests() {}

    /** Lower-case hex, as {@code sha256sum} prints it. */
    public static String sha256Hex(String text) {
        return HexFormat.of().formatHex(sha256(text));
    }

    /** Twenty URL-safe characters that stand for text which may be long or confidential. */
    public static String fingerprint(String text) {
        return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(sha256(text), 15));
    }

    private static byte[] sha256(String text) {
        return SHA_256.get().digest(text.getBytes(UTF_8));
    }
}
