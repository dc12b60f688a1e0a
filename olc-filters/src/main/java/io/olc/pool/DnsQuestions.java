package io.olc.pool;

import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.resolver.dns.DnsNameResolverException;
import io.netty.resolver.dns.DnsQueryLifecycleObserver;
import io.netty.resolver.dns.DnsQueryLifecycleObserverFactory;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Follows the questions of one look-up, one for each search domain and address family. Netty reports only how the last
 * one ended, which can be "no such name" although the one that mattered got no answer.
 */
final class DnsQuestions implements DnsQueryLifecycleObserverFactory {
    private final Map<String, Boolean> answered = new HashMap<>();

    boolean allAnswered() {
        return !answered.isEmpty() && !answered.containsValue(false);
    }

    @Override
    public DnsQueryLifecycleObserver newDnsQueryLifecycleObserver(DnsQuestion question) {
        return new Query(question.name() + " " + question.type());
    }

    private final class Query implements DnsQueryLifecycleObserver {
        private final String question;
        private boolean open;

        Query(String question) {
            this.question = question;
        }

        private Query end(boolean withAnswer) {
            if (open && withAnswer) {
                answered.put(question, true);
            }
            open = false;
            return this;
        }

        @Override
        public void queryWritten(InetSocketAddress server, ChannelFuture written) {
            open = true;
            answered.putIfAbsent(question, false);
        }

        /** "No such name" and "no such record" come here too. */
        @Override
        public void queryFailed(Throwable cause) {
            end(!(cause instanceof DnsNameResolverException));
        }

        @Override
        public void queryCancelled(int queriesRemaining) {
            end(false);
        }

        @Override
        public DnsQueryLifecycleObserver queryNoAnswer(DnsResponseCode code) {
            return end(false);
        }

        @Override
        public DnsQueryLifecycleObserver queryRedirected(List<InetSocketAddress> servers) {
            return end(false);
        }

        @Override
        public DnsQueryLifecycleObserver queryCNAMEd(DnsQuestion target) {
            return end(true);
        }

        @Override
        public void querySucceed() {
            end(true);
        }
    }
}
