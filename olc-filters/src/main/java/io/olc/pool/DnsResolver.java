package io.olc.pool;

import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.DnsNameResolverChannelStrategy;
import io.netty.resolver.dns.DnsServerAddressStreamProvider;
import io.netty.resolver.dns.NoopDnsCache;
import io.netty.resolver.dns.NoopDnsCnameCache;
import java.net.InetAddress;
import java.util.List;
import reactor.core.publisher.Mono;

/** Asks the name servers itself, since the JVM would repeat an answer for 30 s after a pod has gone. */
public final class DnsResolver implements Resolver {
    /** Leaves time to ask a second server. */
    private static final long QUERY_TIMEOUT_MILLIS = 900;

    private final EventLoop loop;
    private final DnsServerAddressStreamProvider servers;

    /** @param loop an NIO one */
    public DnsResolver(EventLoop loop, DnsServerAddressStreamProvider servers) {
        this.loop = loop;
        this.servers = servers;
    }

    private DnsNameResolver reportingTo(DnsQuestions questions) {
        return new DnsNameResolverBuilder(loop)
                .dnsQueryLifecycleObserverFactory(questions)
                .datagramChannelType(NioDatagramChannel.class)
                .datagramChannelStrategy(DnsNameResolverChannelStrategy.ChannelPerResolution)
                // The addresses of a large Service do not fit one datagram.
                .socketChannelType(NioSocketChannel.class)
                .nameServerProvider(servers)
                .resolveCache(NoopDnsCache.INSTANCE)
                .cnameCache(NoopDnsCnameCache.INSTANCE)
                .queryTimeoutMillis(QUERY_TIMEOUT_MILLIS)
                .build();
    }

    @Override
    public Mono<List<InetAddress>> resolve(String name) {
        return Mono.create(sink -> {
            DnsQuestions questions = new DnsQuestions();
            DnsNameResolver resolver = reportingTo(questions);
            var answer = resolver.resolveAll(name);
            answer.addListener(done -> {
                resolver.close();
                if (answer.isSuccess()) {
                    sink.success(answer.getNow());
                } else if (questions.allAnswered()) {
                    sink.success(List.of());
                } else {
                    sink.error(answer.cause());
                }
            });
        });
    }
}
