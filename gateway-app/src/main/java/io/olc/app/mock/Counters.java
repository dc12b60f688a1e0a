package io.olc.app.mock;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.observability.DefaultSignalListener;
import reactor.core.publisher.Flux;

/** What the server has done. Written on its event loop and read from anywhere. */
final class Counters {
    final AtomicLong requests = new AtomicLong();
    final AtomicLong aborted = new AtomicLong();
    final AtomicLong promptTokens = new AtomicLong();
    final AtomicLong generationTokens = new AtomicLong();
    final AtomicInteger open = new AtomicInteger();
    final AtomicInteger maxOpen = new AtomicInteger();

    /** Counts each step of a call before passing it on, so a client that has its answer finds it counted. */
    Flux<Token> count(Work work, Flux<Token> tokens) {
        return tokens.tap(() -> new DefaultSignalListener<>() {
            private boolean promptRead;
            private boolean ended;

            @Override
            public void doFirst() {
                requests.incrementAndGet();
                maxOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
            }

            @Override
            public void doOnNext(Token token) {
                countPrompt();
                generationTokens.incrementAndGet();
            }

            @Override
            public void doOnComplete() {
                countPrompt();
                end();
            }

            @Override
            public void doOnCancel() {
                if (!ended) {
                    end();
                    aborted.incrementAndGet();
                }
            }

            private void countPrompt() {
                if (!promptRead) {
                    promptRead = true;
                    promptTokens.addAndGet(work.totalInput());
                }
            }

            private void end() {
                if (!ended) {
                    ended = true;
                    open.decrementAndGet();
                }
            }
        });
    }
}
