package io.olc.model;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A range of IPv4 or IPv6 addresses. Nothing here looks a name up. */
public final class Cidr implements TextMatcher {
    private final String text;
    private final IpSubnetFilterRule subnet;

    private Cidr(String text, IpSubnetFilterRule subnet) {
        this.text = text;
        this.subnet = subnet;
    }

    /**
     * Reads {@code address/bits}, or one address.
     *
     * @throws IllegalArgumentException if the text is neither
     */
    public static Cidr parse(String text) {
        int slash = text.indexOf('/');
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(slash < 0 ? text : text.substring(0, slash));
        if (address == null) {
            throw new IllegalArgumentException("not an IP address or range: " + text);
        }
        int bits = slash < 0 ? address.getAddress().length * Byte.SIZE : Integer.parseInt(text.substring(slash + 1));
        return new Cidr(text, new IpSubnetFilterRule(address, bits, IpFilterRuleType.ACCEPT));
    }

    public boolean contains(InetAddress address) {
        return subnet.matches(new InetSocketAddress(address, 0));
    }

    @Override
    public boolean matches(@Nullable String value) {
        InetAddress address = value == null ? null : NetUtil.createInetAddressFromIpAddressString(value);
        return address != null && contains(address);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Cidr cidr && text.equals(cidr.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
