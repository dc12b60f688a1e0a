package io.olc.state;

import static io.olc.limit.TestLimits.REQUEST;
import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.generation;
import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.rate;
import static io.olc.limit.TestLimits.slots;
import static io.olc.limit.TestLimits.spend;
import static io.olc.limit.TestLimits.tokensUsed;
import static io.olc.model.Unit.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.Permit;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.ManualClock;
import io.olc.model.settings.Reset;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateDirectoryTest {
    private static final Counter QUOTA = quota(TOKENS, 1000);

    private final ManualClock clock = new ManualClock(Instant.parse("2027-01-01T00:00:00Z"));
    private Path directory;
    private LocalLimitStore store;
    private StateDirectory state;

    @BeforeEach
    void start(@TempDir Path temporary) throws IOException {
        directory = temporary;
        store = new LocalLimitStore(clock);
        state = open(store);
    }

    @AfterEach
    void stop() throws IOException {
        state.close();
    }

    private StateDirectory open(LocalLimitStore into) throws IOException {
        return StateDirectory.open(directory, Map.of("limits", into.state()));
    }

    /** What a process would find if this one died now. */
    private LocalLimitStore afterCrash() throws IOException {
        LocalLimitStore next = new LocalLimitStore(clock);
        new Journal(directory, "limits", next.state()).load();
        return next;
    }

    private void spendAndSave(long tokens) {
        spend(store, QUOTA, tokens);
        state.save();
    }

    @Test
    void aRestartKeepsQuotasAndDebtButNoSlot() throws IOException {
        Counter bucket = rate(TOKENS, 1, 1000, 1);
        spend(store, QUOTA, 40);
        spend(store, bucket, 100);
        ask(store, REQUEST, slots(1));
        state.close();
        clock.advance(Duration.ofSeconds(30));
        store = new LocalLimitStore(clock);
        state = open(store);
        assertThat(tokensUsed(store, QUOTA)).isEqualTo(40);
        assertThat(tokensUsed(store, bucket)).isEqualTo(70);
        assertThat(ask(store, REQUEST, slots(1)).refusal()).isNull();
    }

    @Test
    void aCrashLosesOnlyTheUnsavedAndGivesReservationsBack() throws IOException {
        ask(store, generation(10, 1, 200, false), QUOTA);
        spendAndSave(40);
        spend(store, QUOTA, 5);
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);
    }

    @Test
    void openingTheDirectoryLateKeepsWhatIsAlreadyCounted() throws IOException {
        Counter bucket = rate(TOKENS, 1, 1000, 100);
        spend(store, QUOTA, 40);
        spend(store, bucket, 5);
        state.close();
        store = new LocalLimitStore(clock);
        spend(store, bucket, 90);
        state = open(store);
        assertThat(tokensUsed(store, bucket)).isEqualTo(90);
        assertThat(tokensUsed(store, QUOTA)).isEqualTo(40);
        assertThat(tokensUsed(afterCrash(), bucket)).isEqualTo(90);
    }

    @Test
    void quotasAreSavedWhileAnotherStateIsStuckInItsSave() throws IOException {
        LocalLimitStore other = new LocalLimitStore(clock);
        state.close();
        state = StateDirectory.open(directory, Map.of("limits", store.state(), "other", other.state()));
        Thread stuck = new Thread(() -> state.save("other"));
        synchronized (other.state()) {
            stuck.start();
            await().until(() -> stuck.getState() == Thread.State.BLOCKED);
            spend(store, QUOTA, 40);
            assertThat(CompletableFuture.runAsync(() -> state.save("limits"))).succeedsWithin(Duration.ofSeconds(30));
        }
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);
    }

    @Test
    void nothingIsWrittenOnceTheDirectoryIsClosed() throws IOException {
        spendAndSave(40);
        state.close();
        spendAndSave(5);
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);
    }

    @Test
    void aRateThatHasDrainedTakesNoEntry() throws IOException {
        long before = Files.size(directory.resolve("limits.a"));
        spend(store, rate(TOKENS, 10, 1000, 10), 1);
        clock.advance(Duration.ofSeconds(1));
        state.save();
        assertThat(directory.resolve("limits.a")).hasSize(before);
    }

    @Test
    void debtThatARaisedRatePaidOffDoesNotComeBack() throws IOException {
        Counter raised = rate(TOKENS, 1000, 1000, 1000);
        spend(store, rate(TOKENS, 1, 1000, 1), 10_000);
        state.save();
        assertThat(ask(store, Demand.ofInput(1), raised).refusal()).isNotNull();
        clock.advance(Duration.ofSeconds(10));
        store.sweep();
        state.save();
        assertThat(tokensUsed(afterCrash(), raised)).isZero();
    }

    @Test
    void debtUnderALoweredRateIsNotForgiven() throws IOException {
        Counter lowered = rate(TOKENS, 1, 1000, 1);
        spend(store, rate(TOKENS, 1000, 1000, 1000), 10_000);
        state.save();
        assertThat(ask(store, Demand.ofInput(1), lowered).refusal()).isNotNull();
        state.save();
        clock.advance(Duration.ofSeconds(10));
        assertThat(tokensUsed(afterCrash(), lowered)).isEqualTo(9990);
    }

    @Test
    void aRefundIsSavedEvenIfItsCounterWasSweptFirst() throws IOException {
        Permit permit = ask(store, Demand.ofInput(500), QUOTA).permit();
        state.save();
        permit.refund();
        store.sweep();
        state.save();
        assertThat(tokensUsed(afterCrash(), QUOTA)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"limits.a", "limits.b"})
    void anyDamageToOneCopyLosesNothing(String name) throws IOException {
        spendAndSave(40);
        spendAndSave(2);
        Path copy = directory.resolve(name);
        byte[] whole = Files.readAllBytes(copy);
        for (int at = 0; at < whole.length; at++) {
            byte[] cut = Arrays.copyOf(whole, at);
            byte[] flipped = whole.clone();
            flipped[at] ^= 0x41;
            for (byte[] damaged : List.of(cut, Arrays.copyOf(cut, whole.length), flipped)) {
                Files.write(copy, damaged);
                assertThat(tokensUsed(afterCrash(), QUOTA)).as("offset %d", at).isEqualTo(42);
            }
        }
        Files.delete(copy);
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(42);
    }

    @Test
    void anAppendTornAtAnyOffsetIsIgnored() throws IOException {
        spendAndSave(40);
        Path copy = directory.resolve("limits.a");
        byte[] before = Files.readAllBytes(copy);
        spendAndSave(2);
        byte[] torn = Files.readAllBytes(copy);
        System.arraycopy(before, 0, torn, 0, before.length);
        Files.delete(directory.resolve("limits.b"));
        for (int length = before.length; length <= torn.length; length++) {
            Files.write(copy, Arrays.copyOf(torn, length));
            assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);
        }
    }

    @Test
    void withNoWholeCopyItRefusesToStart() throws IOException {
        state.close();
        Files.writeString(directory.resolve("limits.a"), "");
        Files.writeString(directory.resolve("limits.b"), "x".repeat(100));
        assertThatIOException().isThrownBy(() -> open(store)).withMessageContaining("delete both");
        Files.delete(directory.resolve("limits.b"));
        assertThatIOException().isThrownBy(() -> open(store)).withMessageContaining("delete both");
    }

    @Test
    void anotherFormatVersionIsNamed() throws IOException {
        Path copy = directory.resolve("limits.a");
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(copy)).putInt(4, 2);
        CRC32 sum = new CRC32();
        sum.update(bytes.array(), 0, 28);
        Files.write(copy, bytes.putInt(28, (int) sum.getValue()).array());
        assertThatIOException().isThrownBy(this::afterCrash).withMessageContaining("format version 2");
    }

    @Test
    void twoGatewaysCannotShareADirectory() {
        assertThatIOException().isThrownBy(() -> open(store)).withMessageContaining("another gateway");
    }

    @Test
    void theFilesAreCompacted() throws IOException {
        String padding = "x".repeat(1000);
        for (int round = 0; round < 12; round++) {
            for (int user = 0; user < 1000; user++) {
                spend(store, per(QUOTA, padding, user), 1);
            }
            state.save();
            assertThat(Files.size(directory.resolve("limits.a"))).isLessThan(6 << 20);
        }
        assertThat(tokensUsed(afterCrash(), per(QUOTA, padding, 999))).isEqualTo(12);
    }

    @Test
    void aCopyCutWhileRunningIsWrittenAnew() throws IOException {
        Files.writeString(directory.resolve("limits.a"), "");
        spendAndSave(40);
        state.save();
        Files.writeString(directory.resolve("limits.b"), "");
        spendAndSave(2);
        state.save();
        Files.delete(directory.resolve("limits.a"));
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(42);
    }

    @Test
    void aFailingDiskIsVisibleAndRecovers() throws IOException {
        Files.delete(directory.resolve("limits.a"));
        Path obstacle = Files.createDirectory(directory.resolve("limits.a.tmp"));
        spendAndSave(40);
        spendAndSave(2);
        assertThat(state.failing()).isTrue();
        Files.delete(obstacle);
        state.save();
        assertThat(state.failing()).isFalse();
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(42);
    }

    private void churnWithoutSaving() {
        for (int user = 0; user < 20_000; user++) {
            ask(store, Demand.ofInput(1), per(QUOTA, "", user)).permit().refund();
        }
        store.sweep();
    }

    @Test
    void droppedCountersDoNotPileUpWhileNothingIsSaved() throws IOException {
        churnWithoutSaving();
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        assertThat(store.state().writeChanges(new DataOutputStream(kept))).isFalse();
        assertThat(kept.size()).isZero();
    }

    @Test
    void changesDuringAFullWriteAreSaved() throws IOException {
        List<Counter> users =
                IntStream.range(0, 20).mapToObj(user -> per(QUOTA, "", user)).toList();
        users.forEach(user -> spend(store, user, 1));
        ByteArrayOutputStream entries = new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] bytes, int from, int length) {
                if (size() == 0) {
                    users.forEach(user -> spend(store, user, 1));
                }
                super.write(bytes, from, length);
            }
        };
        store.state().writeAll(new DataOutputStream(entries));
        assertThat(store.state().writeChanges(new DataOutputStream(entries))).isTrue();

        LocalLimitStore next = new LocalLimitStore(clock);
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(entries.toByteArray()));
        while (in.available() > 0) {
            next.state().readEntry(in);
        }
        assertThat(users).allSatisfy(user -> assertThat(tokensUsed(next, user)).isEqualTo(2));
    }

    @Test
    void changesThatWereNotKeptAreSavedAllTheSame() throws IOException {
        spend(store, QUOTA, 40);
        churnWithoutSaving();
        state.save();
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);
        spendAndSave(2);
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(42);
    }

    @Test
    void aRestartWithAFullDiskKeepsTheQuotaAndSavesOnceThereIsRoom() throws IOException {
        spend(store, QUOTA, 40);
        state.close();
        Path full = Files.createSymbolicLink(directory.resolve("limits.a.tmp"), Path.of("/dev/full"));
        store = new LocalLimitStore(clock);
        state = open(store);
        assertThat(state.failing()).isTrue();
        spendAndSave(2);
        assertThat(tokensUsed(store, QUOTA)).isEqualTo(42);
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(40);

        Files.delete(full);
        state.save();
        assertThat(state.failing()).isFalse();
        assertThat(tokensUsed(afterCrash(), QUOTA)).isEqualTo(42);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClockThatJumpsAheadAndBackForgivesNoQuota(boolean restartWhileAhead) throws IOException {
        Counter monthly = quota(TOKENS, 1000, Reset.MONTH, "UTC");
        spend(store, monthly, 40);
        clock.jump(Duration.ofDays(40));
        if (restartWhileAhead) {
            restart();
        }
        for (int hour = 0; hour < 20; hour++) {
            clock.advance(Duration.ofHours(1));
            store.sweep();
        }
        restart();
        clock.jump(Duration.ofDays(-40));
        store.sweep();
        assertThat(tokensUsed(store, monthly)).isEqualTo(40);
    }

    private void restart() throws IOException {
        state.close();
        store = new LocalLimitStore(clock);
        state = open(store);
    }
}
