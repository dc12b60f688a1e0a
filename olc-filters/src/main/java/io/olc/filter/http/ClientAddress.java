package io.olc.filter.http;

import io.netty.util.NetUtil;
import io.olc.model.Cidr;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;

/** Finds the client's address. */
public final class ClientAddress {
    private ClientAddress() {}

    /** The nearest address that is not a trusted proxy's. Whatever lies beyond it, the client could have made up. */
    public static @Nullable String of(ServerHttpRequest request, List<Cidr> trustedProxies) {
        InetSocketAddress peer = request.getRemoteAddress();
        if (peer == null || peer.getAddress() == null) {
            return null;
        }
        InetAddress client = peer.getAddress();
        if (isTrusted(client, trustedProxies)) {
            String[] hops = String.join(",", request.getHeaders().getOrEmpty("X-Forwarded-For"))
                    .split(",", -1);
            for (int i = hops.length - 1; i >= 0 && isTrusted(client, trustedProxies); i--) {
                InetAddress hop = NetUtil.createInetAddressFromIpAddressString(withoutPort(hops[i].strip()));
                if (hop == null) {
                    break;
                }
                client = hop;
            }
        }
        return NetUtil.toAddressString(client);
    }

    private static boolean isTrusted(InetAddress address, List<Cidr> trustedProxies) {
        return !trustedProxies.isEmpty() && trustedProxies.stream().anyMatch(range -> range.contains(address));
    }

    /** Some load balancers write {@code 192.0.2.1:4711} or {@code [2001:db8::1]:4711}. */
    private static String withoutPort(String hop) {
        int colon = hop.lastIndexOf(':');
        boolean hasPort = colon > 0 && (hop.indexOf(':') == colon || hop.charAt(colon - 1) == ']');
        return hasPort ? hop.substring(0, colon) : hop;
    }
}
