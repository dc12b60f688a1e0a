package io.olc.usage;

import static io.olc.usage.TestRecords.SPENT;
import static io.olc.usage.TestRecords.completed;
import static io.olc.usage.TestRecords.refused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.olc.model.settings.UsageLogTarget;
import io.olc.pool.schedule.WaitReason;
import io.olc.usage.log.RecordReader;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class UsageLogTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    private static UsageLog printingTo(OutputStream out) {
        UsageLog log = new UsageLog(new PrintStream(out, false, UTF_8));
        log.writeTo(new UsageLogTarget.Stdout());
        return log;
    }

    private final UsageLog log = printingTo(printed);

    private void write(UsageRecord record) {
        log.add(record);
        log.flush();
    }

    @Test
    void aCallIsOneLineOfJson() {
        write(completed("llama", SPENT));
        assertThat(printed.toString(UTF_8)).isEqualTo("""
                {"time":"1970-01-01T00:01:00.007Z","request_id":"id","tenant":"search","key_id":"nightly",\
                "model":"llama","served_model":"llama","path":"/v1/completions","pool":"main","endpoint":"http://gpu:8000","status":200,\
                "outcome":"completed","input_tokens":10,"cached_tokens":4,"output_tokens":20,"estimated":false,\
                "queue_ms":0,"first_token_ms":5,"duration_ms":9,"rule":"teams","code":"insufficient_quota",\
                "limit":100,"used":120,"shadow":true,"message":"Spent.","tags":{"user":"ann"}}
                """);
    }

    @Test
    void aCallThatWaitedSaysWhyAndIsStillRead() {
        write(TestRecords.waited(Duration.ofSeconds(2), WaitReason.KV_CACHE));

        assertThat(printed.toString(UTF_8)).contains("\"queue_ms\":2000,\"wait_reason\":\"kv-cache\",");
        assertThat(new RecordReader()
                        .read(printed.toByteArray(), 0, printed.size())
                        .usage()
                        .outputTokens())
                .isEqualTo(20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\"}\n{\\", "模型😀", "half\ud83d", "\ud83dhalf", "\ude00half", "\ud83d\"\ud83d\ud83d"})
    void aCallersTextStaysText(String model) {
        write(completed(model, null));
        assertThat(printed.toString(UTF_8)).hasLineCount(1);
        assertThat(JsonMapper.shared()
                        .readTree(printed.toString(UTF_8))
                        .get("model")
                        .asString())
                .isEqualTo(model);
    }

    @Test
    void aBlockedReaderIsReportedUntilItReadsAgain() throws IOException {
        Pipe pipe = Pipe.open();
        try (InputStream reader = Channels.newInputStream(pipe.source());
                OutputStream writer = Channels.newOutputStream(pipe.sink())) {
            UsageLog piped = printingTo(writer);
            piped.lookForBlock();
            piped.lookForBlock();
            assertThat(piped.failing()).isFalse();
            piped.add(refused("/".repeat(2 << 20)));
            CompletableFuture<Void> writing = CompletableFuture.runAsync(piped::flush);
            assertThat(reader.read()).isEqualTo('{');
            piped.lookForBlock();
            assertThat(piped.failing()).isFalse();
            piped.lookForBlock();
            assertThat(piped.failing()).isTrue();
            assertThat(new BufferedReader(new InputStreamReader(reader, UTF_8)).readLine())
                    .endsWith("}");
            writing.join();
            assertThat(piped.failing()).isFalse();
        }
    }

    @Test
    void offWritesNothing() {
        log.writeTo(new UsageLogTarget.Off());
        write(refused("/"));
        assertThat(printed.size()).isZero();
    }

    @Test
    void recordsWaitForAFailingFileAndFollowItsRotation(@TempDir Path directory) throws IOException {
        Path file = Files.createDirectory(directory.resolve("usage.jsonl"));
        assertThatIOException().isThrownBy(() -> UsageLog.check(new UsageLogTarget.File(file)));
        log.writeTo(new UsageLogTarget.File(file));
        write(refused("/1"));
        write(refused("/2"));
        assertThat(log.failing()).isTrue();
        Files.delete(file);
        log.flush();
        Path rotated = Files.move(file, directory.resolve("usage.1"));
        write(refused("/3"));
        assertThat(Files.readAllLines(rotated)).hasSize(2);
        assertThat(Files.readString(file)).hasLineCount(1).contains("/3");
    }

    @Test
    void aFullQueueDropsAndCountsAndLongRecordsFillItSooner() {
        UsageRecord small = refused("/");
        for (int i = 0; i < UsageLog.MAX_WAITING + 3; i++) {
            log.add(small);
        }
        assertThat(log.dropped()).isEqualTo(3);
        UsageLog other = printingTo(OutputStream.nullOutputStream());
        UsageRecord large = refused("/".repeat(9 * 512));
        for (int i = 0; i < UsageLog.MAX_WAITING / 10 + 3; i++) {
            other.add(large);
        }
        other.flush();
        other.add(large);
        assertThat(other.dropped()).isEqualTo(3);
    }

    @Test
    void anErrorOnStandardOutputRepeatsNoRecordAndStopsNoLaterOne() {
        UsageLog flaky = printingTo(new FilterOutputStream(printed) {
            private boolean failed;

            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                if (!failed) {
                    failed = true;
                    throw new IOException("No space left on device");
                }
                out.write(bytes, from, length);
            }
        });
        flaky.add(refused("/1"));
        flaky.flush();
        assertThat(flaky.dropped()).isEqualTo(1);
        flaky.add(refused("/2"));
        flaky.flush();
        flaky.flush();
        assertThat(printed.toString(UTF_8)).hasLineCount(1).contains("/2");
    }
}
