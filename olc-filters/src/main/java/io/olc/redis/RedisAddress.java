package io.olc.redis;

/** Where a Redis server listens. */
record RedisAddress(String host, int port) {
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
