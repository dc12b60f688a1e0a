package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AudioLengthTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "plain, 0, 1, 16, 10",
        "after padding, 28, 1, 16, 10",
        "compressed, 0, 85, 16, 110",
        "of no real width, 0, 1, 30000, 110"
    })
    void aWavHeaderCountsOnlyIfADecoderWouldGoByIt(String kind, int padding, short format, short bits, long seconds) {
        ByteBuffer wav =
                ByteBuffer.allocate(1_750_000).order(ByteOrder.LITTLE_ENDIAN).put("RIFF....WAVE".getBytes(US_ASCII));
        if (padding > 0) {
            wav.put("JUNK".getBytes(US_ASCII)).putInt(padding).put(new byte[padding]);
        }
        wav.put("fmt ".getBytes(US_ASCII))
                .putInt(16)
                .putShort(format)
                .putShort((short) 2)
                .putInt(44_100)
                .putInt(0)
                .putShort((short) 4)
                .putShort(bits);
        assertThat(AudioLength.seconds(wav.array(), 0, wav.capacity())).as(kind).isEqualTo(seconds);
    }
}
