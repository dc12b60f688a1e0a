package io.olc.config;

import io.olc.model.settings.Address;
import java.util.Map;

/** Where a gateway listens if it is not told: on loopback, unless its environment names a host, as the image's does. */
public record DefaultListeners(Address calls, Address admin) {
    public static DefaultListeners in(Map<String, String> environment) {
        String named = environment.getOrDefault("OLC_LISTEN_HOST", "").strip();
        String host = named.isEmpty() ? "127.0.0.1" : named;
        return new DefaultListeners(new Address(host, 8080), new Address(host, 9090));
    }
}
