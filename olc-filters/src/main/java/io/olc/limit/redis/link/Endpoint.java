package io.olc.limit.redis.link;

/** Where a Redis server listens. */
record Endpoint(String host, int port) {
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
