package io.olc.model;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A range of IPv4 or IPv6 addresses. Nothing here looks a name up. */
public final class Cidr implements TextMatcher {
    private final String text;
    private final IpSubnetFilterRule subnet;
    private final String commonHex;

    private Cidr(String text, InetAddress address, int bits) {
        this.text = text;
        this.subnet = new IpSubnetFilterRule(address, bits, IpFilterRuleType.ACCEPT);
        this.commonHex = HexFormat.of().formatHex(address.getAddress()).substring(0, bits / 4);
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
        return new Cidr(text, address, bits);
    }

    /** An address's bytes in hex; empty if the text is not an address. */
    public static String hexOf(String text) {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(text);
        return address == null ? "" : HexFormat.of().formatHex(address.getAddress());
    }

    /** What {@link #hexOf} starts with for every address in the range. */
    public String commonHex() {
        return commonHex;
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
