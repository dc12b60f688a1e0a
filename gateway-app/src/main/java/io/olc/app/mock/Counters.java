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
    /** Sequences whose prompt has been read. */
    final AtomicLong firstTokens = new AtomicLong();
    /** As vLLM's metric counts them: a prompt once for each of its choices. */
    final AtomicLong sequencePromptTokens = new AtomicLong();

    final AtomicInteger open = new AtomicInteger();
    final AtomicInteger maxOpen = new AtomicInteger();

    /** Counts each step of a call before passing it on, so a client that has its answer finds it counted. */
    Flux<MockToken> count(Work work, Flux<MockToken> tokens) {
        return tokens.tap(() -> new DefaultSignalListener<>() {
            private boolean promptRead;
            private boolean ended;

            @Override
            public void doFirst() {
                requests.incrementAndGet();
                maxOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
            }

            @Override
            public void doOnNext(MockToken token) {
                countPrompt();
                if (token.position() == 0) {
                    firstTokens.incrementAndGet();
                    sequencePromptTokens.addAndGet(work.promptOf(token.choice()).tokens());
                }
                generationTokens.incrementAndGet();
            }

            @Override
            public void doOnComplete() {
                countPrompt();
                if (work.outputTokens() == 0) {
                    firstTokens.addAndGet(work.choices());
                    sequencePromptTokens.addAndGet(work.totalInput());
                }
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
