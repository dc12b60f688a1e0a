package io.olc.app.mock.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * A model of continuous batching, scheduled as vLLM schedules: running sequences first, then the queue in order of
 * arrival; when the KV cache is full, the newest sequence loses its cache and computes it again later.
 *
 * <p>It has no clock and no thread. Its owner calls {@link #beginStep}, lets that much real or virtual time pass, and
 * calls {@link #endStep}. Sequences may be submitted and aborted at any moment, also as a listener hears of a token or a finish.
 */
public final class Engine {
    /** The unit of prefix caching. */
    public static final int BLOCK_TOKENS = 512;

    /** Hears of one sequence's progress. */
    public interface Listener {
        /** Once, during the {@link #beginStep} that admits it, unless prefix caching is off. */
        default void onLookup(int hitTokens) {}

        /** During {@link #endStep}. The position counts from 0. */
        void onToken(int position);

        /** Follows the last token. An aborted sequence never finishes. */
        void onFinish();
    }

    private enum State {
        WAITING,
        RUNNING,
        ENDED
    }

    /** A submitted sequence: the handle to abort it with. */
    public static final class Sequence {
        private final int promptTokens;
        private final int outputTokens;
        private final List<Long> blocks;
        private final Listener listener;
        private State state = State.WAITING;
        private int generated;
        /** Tokens in the KV cache, with those of the step under way. */
        private int cached;
        /** How many of its first blocks it holds in the prefix cache. */
        private int held;

        private boolean preempted;

        private Sequence(int promptTokens, int outputTokens, List<Long> blocks, Listener listener) {
            this.blocks = blocks;
            this.promptTokens = promptTokens;
            this.outputTokens = outputTokens;
            this.listener = listener;
        }

        private int uncached() {
            return promptTokens + generated - cached;
        }
    }

    // Both may hold ended sequences, which are dropped when next met, so that an abort costs constant time.
    private final Deque<Sequence> queue = new ArrayDeque<>();
    private final List<Sequence> batch = new ArrayList<>();
    private final PrefixCache prefixCache = new PrefixCache();

    private EngineSettings settings;
    private int waiting;
    private int running;

    /** The running sequences' tokens, and those of them that are not in a block of the prefix cache. */
    private long contextTokens;

    private long unsharedTokens;
    private long queriedTokens;
    private long hitTokens;
    private long preemptions;
    private int prefillTokens;
    private int decodingSequences;

    public Engine(EngineSettings settings) {
        this.settings = settings;
    }

    /** Takes effect from the next step. */
    public void setSpeed(double speed) {
        settings = settings.withSpeed(speed);
    }

    /**
     * Queues a sequence. With no output tokens, as for an embedding, it finishes once its prompt is read.
     *
     * @throws IllegalArgumentException if it could never fit in the KV cache
     */
    public Sequence submit(int promptTokens, int outputTokens, Listener listener) {
        return submit(promptTokens, outputTokens, List.of(), listener);
    }

    /**
     * Queues a sequence that uses the prefix cache.
     *
     * @param blocks an id for each {@link #BLOCK_TOKENS} of the prompt, equal where prompts are equal up to there
     */
    public Sequence submit(int promptTokens, int outputTokens, List<Long> blocks, Listener listener) {
        if (promptTokens < 1 || outputTokens < 0 || (long) promptTokens + outputTokens > settings.kvTokens()) {
            throw new IllegalArgumentException("cannot run %d prompt and %d output tokens in %d KV tokens"
                    .formatted(promptTokens, outputTokens, settings.kvTokens()));
        }
        // The last token is always computed, and part of a block is never kept.
        int whole = settings.prefixCaching() ? Math.min(blocks.size(), (promptTokens - 1) / BLOCK_TOKENS) : 0;
        var sequence = new Sequence(promptTokens, outputTokens, blocks.subList(0, whole), listener);
        queue.addLast(sequence);
        waiting++;
        return sequence;
    }

    /** Frees whatever the sequence holds. Does nothing once it has ended. */
    public void abort(Sequence sequence) {
        if (sequence.state == State.WAITING) {
            waiting--;
            sequence.state = State.ENDED;
        } else if (sequence.state == State.RUNNING) {
            leaveBatch(sequence, State.ENDED);
        }
    }

    /** Chooses the next step's work and returns how many nanoseconds it takes. */
    public long beginStep() {
        batch.removeIf(sequence -> sequence.state == State.ENDED);
        prefillTokens = 0;
        decodingSequences = 0;
        long preemptionsBefore = preemptions;
        scheduleRunning();
        if (preemptions == preemptionsBefore) {
            admitWaiting();
        }
        prefixCache.evictDownTo((settings.kvTokens() - kvUsed()) / BLOCK_TOKENS);
        long nanos = settings.costs().nanos(prefillTokens, decodingSequences, contextTokens);
        return Math.round(nanos / settings.speed());
    }

    /** Delivers the tokens of the step that was begun. */
    public void endStep() {
        for (Sequence sequence : batch) {
            if (sequence.state != State.RUNNING || sequence.uncached() > 0) {
                continue;
            }
            if (sequence.generated < sequence.outputTokens) {
                sequence.listener.onToken(sequence.generated++);
            }
            if (sequence.generated == sequence.outputTokens && sequence.state == State.RUNNING) {
                leaveBatch(sequence, State.ENDED);
                sequence.listener.onFinish();
            }
        }
    }

    /** True when there is nothing to step for. */
    public boolean idle() {
        return running == 0 && waiting == 0;
    }

    public int running() {
        return running;
    }

    public int waiting() {
        return waiting;
    }

    /** From 0 to 1. As in vLLM, it leaves out cached blocks that no sequence holds. */
    public double kvUsage() {
        return (double) kvUsed() / settings.kvTokens();
    }

    /** Prompt tokens looked up in the prefix cache. As in vLLM, a preempted sequence does not count again. */
    public long queriedTokens() {
        return queriedTokens;
    }

    public long hitTokens() {
        return hitTokens;
    }

    public long preemptions() {
        return preemptions;
    }

    /** A block counts once, however many sequences hold it. */
    private long kvUsed() {
        return unsharedTokens + (long) prefixCache.heldBlocks() * BLOCK_TOKENS;
    }

    private void scheduleRunning() {
        for (int i = 0; i < batch.size() && budget() > 0; i++) {
            Sequence sequence = batch.get(i);
            int tokens = Math.min(sequence.uncached(), budget());
            while (kvUsed() + tokens > settings.kvTokens()) {
                preemptNewest();
                if (sequence.state == State.WAITING) {
                    return;
                }
            }
            compute(sequence, tokens);
        }
    }

    private void admitWaiting() {
        while (!queue.isEmpty() && budget() > 0 && running < settings.maxSequences()) {
            Sequence next = queue.getFirst();
            if (next.state == State.WAITING) {
                long shared = (long) prefixCache.matchHeld(next.blocks) * BLOCK_TOKENS;
                if (kvUsed() + next.uncached() - shared > settings.kvTokens()) {
                    return;
                }
                waiting--;
                running++;
                next.state = State.RUNNING;
                batch.add(next);
                next.cached = prefixCache.match(next.blocks) * BLOCK_TOKENS;
                contextTokens += next.cached;
                unsharedTokens += next.cached;
                if (settings.prefixCaching() && !next.preempted) {
                    queriedTokens += next.promptTokens;
                    hitTokens += next.cached;
                    next.listener.onLookup(next.cached);
                }
                compute(next, Math.min(next.uncached(), budget()));
            }
            queue.removeFirst();
        }
    }

    private int budget() {
        return settings.tokensPerStep() - prefillTokens - decodingSequences;
    }

    private void compute(Sequence sequence, int tokens) {
        if (sequence.generated > 0 && sequence.uncached() == 1) {
            decodingSequences++;
        } else {
            prefillTokens += tokens;
        }
        sequence.cached += tokens;
        contextTokens += tokens;
        unsharedTokens += tokens;
        if (sequence.held < sequence.blocks.size()) {
            int computed = Math.min(sequence.blocks.size(), sequence.cached / BLOCK_TOKENS);
            prefixCache.hold(sequence.blocks.subList(sequence.held, computed));
            unsharedTokens -= (long) (computed - sequence.held) * BLOCK_TOKENS;
            sequence.held = computed;
        }
    }

    private void preemptNewest() {
        Sequence newest = batch.remove(batch.size() - 1);
        leaveBatch(newest, State.WAITING);
        newest.preempted = true;
        queue.addFirst(newest);
        waiting++;
        preemptions++;
    }

    private void leaveBatch(Sequence sequence, State next) {
        running--;
        contextTokens -= sequence.cached;
        unsharedTokens -= sequence.cached - (long) sequence.held * BLOCK_TOKENS;
        sequence.cached = 0;
        prefixCache.release(sequence.blocks.subList(0, sequence.held));
        sequence.held = 0;
        sequence.state = next;
    }
}
