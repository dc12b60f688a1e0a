package io.olc.decision;

import io.netty.util.NetUtil;
import io.olc.model.Cidr;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a call came from.
 *
 * @param ip the nearest address that is not a trusted proxy's. Whatever lies beyond it, the client could have made up
 * @param relayed whether that address says that it calls for someone else, who is then unknown
 */
public record ClientAddress(@Nullable String ip, boolean relayed) {
    private static final String FORWARDED_FOR = "X-Forwarded-For";
    private static final List<String> FORWARDING = List.of(
            FORWARDED_FOR,
            "Forwarded",
            "X-Real-IP",
            "X-Forwarded-Host",
            "X-Forwarded-Proto",
            "X-Envoy-External-Address",
            "CF-Connecting-IP",
            "True-Client-IP",
            "Via");

    public static ClientAddress of(
            @Nullable InetSocketAddress peer, Function<String, List<String>> headers, List<Cidr> trustedProxies) {
        if (peer == null || peer.getAddress() == null) {
            return new ClientAddress(null, false);
        }
        InetAddress client = peer.getAddress();
        List<String> forwardedFor = headers.apply(FORWARDED_FOR);
        if (!isTrusted(client, trustedProxies) || forwardedFor.isEmpty()) {
            return new ClientAddress(
                    NetUtil.toAddressString(client),
                    FORWARDING.stream().map(headers).anyMatch(values -> !values.isEmpty()));
        }
        String[] hops = String.join(",", forwardedFor).split(",", -1);
        int unread = hops.length;
        for (; unread > 0 && isTrusted(client, trustedProxies); unread--) {
            InetAddress hop = NetUtil.createInetAddressFromIpAddressString(withoutPort(hops[unread - 1].strip()));
            if (hop == null) {
                break;
            }
            client = hop;
        }
        return new ClientAddress(NetUtil.toAddressString(client), unread > 0);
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
