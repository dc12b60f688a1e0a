package io.olc.tenant;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.concurrent.FastThreadLocal;
import io.olc.model.Clock;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.security.InvalidKeyException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * A secret that the replicas of one gateway share and no caller knows. It is made at random, and kept in Redis or
 * {@code state-dir}. A replica that cannot reach Redis has to make its own, so there can be several: the oldest signs,
 * and any verifies. Thread-safe.
 */
public final class FleetSecret implements Durable {
    public static final int SIGNATURE_CHARS = 32;

    private static final String ALGORITHM = "HmacSHA256";
    private static final int MAX_KEYS = 16;

    // Looking a MAC up, or giving it a key, costs more than using it.
    private static final FastThreadLocal<KeyedMac> LAST_MAC = new FastThreadLocal<>();

    private record KeyedMac(String key, Mac mac) {}

    /** In hex, each after the time when it was made, so that they sort by age. */
    private volatile List<String> keys;

    /** Whether the only key is one that was just made and never used, and so may give way to a stored one. */
    private volatile boolean provisional = true;

    private boolean saved;

    /** It reads the system's random source and security settings, so it is not for an event loop. */
    public FleetSecret(Clock clock) {
        byte[] random = new byte[32];
        new SecureRandom().nextBytes(random);
        keys = List.of(
                HexFormat.of().toHexDigits(clock.epochMillis()) + HexFormat.of().formatHex(random));
        mac(keys.get(0), "");
    }

    /** @param parts none but the last may hold a NUL */
    public String sign(String... parts) {
        if (provisional) {
            keep();
        }
        return mac(keys.get(0), String.join("\0", parts));
    }

    private synchronized void keep() {
        provisional = false;
    }

    public boolean verifies(String signature, String... parts) {
        String text = String.join("\0", parts);
        return keys.stream()
                .anyMatch(key -> MessageDigest.isEqual(mac(key, text).getBytes(UTF_8), signature.getBytes(UTF_8)));
    }

    private static String mac(String key, String text) {
        KeyedMac last = LAST_MAC.get();
        if (last == null || !last.key.equals(key)) {
            last = new KeyedMac(key, newMac(key));
            LAST_MAC.set(last);
        }
        return HexFormat.of().formatHex(last.mac.doFinal(text.getBytes(UTF_8)), 0, SIGNATURE_CHARS / 2);
    }

    private static Mac newMac(String key) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key.getBytes(UTF_8), ALGORITHM));
            return mac;
        } catch (InvalidKeyException | NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public List<String> keys() {
        return keys;
    }

    public boolean provisional() {
        return provisional;
    }

    /** Takes in keys that were stored. */
    public synchronized void adopt(List<String> stored) {
        List<String> all = Stream.concat(stored.stream(), provisional ? Stream.empty() : keys.stream())
                .distinct()
                .sorted()
                .limit(MAX_KEYS)
                .toList();
        if (!all.isEmpty()) {
            saved &= all.equals(keys);
            keys = all;
            provisional = false;
        }
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        adopt(List.of(in.readUTF()));
    }

    @Override
    public synchronized boolean writeChanges(DataOutput out) {
        return saved;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        for (String key : toSave()) {
            out.writeUTF(key);
        }
    }

    private synchronized List<String> toSave() {
        saved = true;
        return keys;
    }
}
