package io.olc.redis;

import io.lettuce.core.RedisURI;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Hears of failovers from Sentinels' events. Sentinel names a new master only a second or so after it has promoted it,
 * and whatever the old one took meanwhile is lost. But it announces its choice just before it promotes.
 */
final class Failovers {
    /** By then every Sentinel names the new master, unless the failover is stuck. */
    private static final Duration BELIEVED_FOR = Duration.ofSeconds(10);

    private final Connector connector;
    private final Consumer<RedisAddress> onSuccessor;
    private final List<Subscription> subscriptions;
    private @Nullable RedisAddress successor;
    private long announcedAtNanos;

    Failovers(Connector connector, Consumer<RedisAddress> onSuccessor) {
        this.connector = connector;
        this.onSuccessor = onSuccessor;
        subscriptions = connector.sentinels().stream().map(Subscription::new).toList();
    }

    /** The master to use, given the one that a Sentinel names. */
    RedisAddress master(RedisAddress named) {
        return successor != null && System.nanoTime() - announcedAtNanos < BELIEVED_FOR.toNanos() ? successor : named;
    }

    /** Subscribes afresh, which also finds a dead connection. Without events, a failover is still found by asking. */
    void listen() {
        subscriptions.forEach(Subscription::renew);
    }

    private void heard(String event, List<String> words) {
        String group = connector.url().getSentinelMasterId();
        if (event.equals("+selected-slave")
                && words.indexOf("@") == 4
                && words.get(5).equals(group)) {
            announce(words.get(2), words.get(3));
        } else if (event.equals("+switch-master") && words.get(0).equals(group)) {
            announce(words.get(3), words.get(4));
        } else if (event.startsWith("-failover-abort") && words.get(1).equals(group)) {
            successor = null;
        }
    }

    private void announce(String host, String port) {
        successor = new RedisAddress(host, Integer.parseInt(port));
        announcedAtNanos = System.nanoTime();
        onSuccessor.accept(successor);
    }

    /** To each Sentinel, since only the one that leads a failover announces it. */
    private final class Subscription extends RedisPubSubAdapter<String, String> {
        private final List<RedisURI> logins;
        private int turn;
        private @Nullable StatefulRedisPubSubConnection<String, String> connection;
        private boolean renewing;

        Subscription(List<RedisURI> logins) {
            this.logins = logins;
        }

        void renew() {
            if (!renewing) {
                renewing = true;
                Mono.defer(this::connected)
                        .flatMap(open -> connector.within(
                                connector.patience(), open.reactive().psubscribe("*")))
                        .doOnError(failure -> nextLogin())
                        .retry(logins.size() - 1)
                        .onErrorComplete()
                        .doFinally(signal -> renewing = false)
                        .subscribe();
            }
        }

        private Mono<StatefulRedisPubSubConnection<String, String>> connected() {
            return connection != null
                    ? Mono.just(connection)
                    : connector.connectForEvents(logins.get(turn)).doOnNext(opened -> {
                        connection = opened;
                        opened.addListener(this);
                    });
        }

        private void nextLogin() {
            if (connection != null) {
                connection.closeAsync();
                connection = null;
            }
            turn = (turn + 1) % logins.size();
        }

        @Override
        public void message(String pattern, String event, String text) {
            heard(event, List.of(text.split(" ", -1)));
        }
    }
}
