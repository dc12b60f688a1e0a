package io.olc.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

/**
 * What {@code heartbeat.lua} answers.
 *
 * @param stranger the server did not know this replica: this is their first contact, or it has lost its data
 */
record HeartbeatReply(long serverNanos, int replicas, boolean stranger) {
    static final Script SCRIPT = Script.of("heartbeat.lua");
    /** For a master whose breaker is open. */
    static final Script PROBE = Script.of("permissions.lua", "heartbeat.lua");
    /** Every key's hash tag is a number below this. */
    static final int TAGS = 1024;

    static byte[] key(int tag) {
        return ("1:{" + tag + "}:replicas").getBytes(US_ASCII);
    }

    static byte[][] args(String replica, boolean staying) {
        return new byte[][] {replica.getBytes(US_ASCII), (staying ? "stay" : "leave").getBytes(US_ASCII)};
    }

    static HeartbeatReply parse(byte[] reply) {
        String[] fields = new String(reply, US_ASCII).split(" ", -1);
        long micros = Long.parseLong(fields[0]) * 1_000_000 + Long.parseLong(fields[1]);
        return new HeartbeatReply(micros * 1_000, Integer.parseInt(fields[2]), fields[3].equals("1"));
    }
}
