package io.olc.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DnsResolverTest {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private volatile List<String> addresses = List.of();
    /** Null for no answer. */
    private volatile Function<DnsRecordType, DnsResponseCode> codes = type -> DnsResponseCode.NOERROR;

    private final class NameServer extends SimpleChannelInboundHandler<DatagramDnsQuery> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramDnsQuery query) {
            DnsRecord question = query.recordAt(DnsSection.QUESTION);
            var response = new DatagramDnsResponse(
                    /* sender= */ query.recipient(), /* recipient= */ query.sender(), query.id());
            DnsResponseCode code = codes.apply(question.type());
            if (code == null) {
                return;
            }
            response.setCode(code);
            response.addRecord(DnsSection.QUESTION, question);
            if (question.type().equals(DnsRecordType.A)) {
                for (String address : addresses) {
                    var bytes = Unpooled.wrappedBuffer(NetUtil.createByteArrayFromIpAddressString(address));
                    response.addRecord(
                            DnsSection.ANSWER, new DefaultDnsRawRecord(question.name(), DnsRecordType.A, 3600, bytes));
                }
            }
            context.writeAndFlush(response, context.voidPromise());
        }
    }

    @AfterEach
    void stop() {
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private Resolver resolver() {
        Channel server = new Bootstrap()
                .group(loops)
                .channel(NioDatagramChannel.class)
                .handler(new DatagramDnsQueryDecoder())
                .bind(NetUtil.LOCALHOST4, 0)
                .syncUninterruptibly()
                .channel();
        server.pipeline().addLast(new DatagramDnsResponseEncoder(), new NameServer());
        return new DnsResolver(
                loops.next(), new SingletonDnsServerAddressStreamProvider((InetSocketAddress) server.localAddress()));
    }

    @Test
    void onlyAnAnswerSaysThatANameIsGone() {
        Resolver resolver = resolver();
        for (DnsResponseCode gone : List.of(DnsResponseCode.NXDOMAIN, DnsResponseCode.NOERROR)) {
            codes = type -> gone;
            assertThat(resolver.resolve("pods.test").block()).as("%s", gone).isEmpty();
        }
        for (DnsResponseCode failure : Arrays.asList(DnsResponseCode.SERVFAIL, DnsResponseCode.REFUSED, null)) {
            codes = type -> type.equals(DnsRecordType.A) ? failure : DnsResponseCode.NOERROR;
            assertThatThrownBy(resolver.resolve("pods.test.")::block)
                    .as("%s", failure)
                    .hasCauseInstanceOf(UnknownHostException.class);
        }
    }

    @Test
    void everyAddressIsReadAfreshWhateverItsTimeToLive() {
        Resolver resolver = resolver();

        for (List<String> pods : List.of(List.of("127.0.0.2", "127.0.0.3"), List.of("127.0.0.4"))) {
            addresses = pods;
            assertThat(resolver.resolve("pods.test").block())
                    .extracting(InetAddress::getHostAddress)
                    .hasSameElementsAs(pods);
        }
    }
}
