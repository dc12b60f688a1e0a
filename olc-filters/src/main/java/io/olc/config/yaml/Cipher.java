package io.olc.config.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** {@code {cipher}} values: the nonce, text and tag of AES-256-GCM, in hex. */
public final class Cipher {
    public static final String KEY_VARIABLE = "OLC_SECRET_KEY";
    static final String PREFIX = "{cipher}";
    private static final int KEY_BYTES = 32;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;
    private static final HexFormat HEX = HexFormat.of();

    private final SecretKeySpec key;

    /** @throws IllegalArgumentException with a message for the user, if the key is missing or malformed */
    public Cipher(Map<String, String> environment) {
        String hex = environment.getOrDefault(KEY_VARIABLE, "").strip();
        if (hex.length() != 2 * KEY_BYTES || !hex.chars().allMatch(HexFormat::isHexDigit)) {
            throw new IllegalArgumentException("the environment variable " + KEY_VARIABLE
                    + (hex.isEmpty() ? " is not set" : " is not 64 hex digits")
                    + "; \"olc encrypt --new-key\" makes a key");
        }
        key = new SecretKeySpec(HEX.parseHex(hex), "AES");
    }

    public static String newKey() {
        return HEX.formatHex(random(KEY_BYTES));
    }

    public String encrypt(String text) {
        byte[] nonce = random(NONCE_BYTES);
        try {
            return PREFIX
                    + HEX.formatHex(nonce)
                    + HEX.formatHex(aes(javax.crypto.Cipher.ENCRYPT_MODE, nonce).doFinal(text.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java runtime lacks AES-GCM", e);
        }
    }

    /** @throws IllegalArgumentException with a message for the user */
    String decrypt(String hex) {
        if (hex.length() % 2 != 0
                || hex.length() < 2 * (NONCE_BYTES + TAG_BYTES)
                || !hex.chars().allMatch(HexFormat::isHexDigit)) {
            throw new IllegalArgumentException("it is not as \"olc encrypt\" prints it");
        }
        byte[] bytes = HEX.parseHex(hex);
        try {
            return new String(
                    aes(javax.crypto.Cipher.DECRYPT_MODE, bytes)
                            .doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES),
                    UTF_8);
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("it was made with another " + KEY_VARIABLE + ", or has been altered", e);
        }
    }

    private javax.crypto.Cipher aes(int mode, byte[] startingWithNonce) throws GeneralSecurityException {
        var aes = javax.crypto.Cipher.getInstance("AES/GCM/NoPadding");
        aes.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, startingWithNonce, 0, NONCE_BYTES));
        return aes;
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new SecureRandom().nextBytes(bytes);
        return bytes;
    }
}
