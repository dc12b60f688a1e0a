package io.olc.model.settings;

/** Where to listen. Port 0 takes any free port. */
public record Address(String host, int port) {
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
