package io.olc.llm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Plays a response through a meter as the gateway does, and checks that every buffer is released. */
public final class Replay {
    public static final String SSE = "text/event-stream; charset=utf-8";
    public static final String NDJSON = "application/x-ndjson";
    public static final String JSON = "application/json";
    public static final long ESTIMATED_INPUT = 77;

    /** All that a meter says about a response that has ended. */
    public record Result(String body, Usage usage, boolean sawOutput, boolean complete, boolean failed) {}

    public final Meter meter;
    private final ByteArrayOutputStream delivered = new ByteArrayOutputStream();

    public Replay(LlmRequest request, boolean askedForUsage, String contentType) {
        this(request, forwarding(null, askedForUsage), contentType);
    }

    public Replay(LlmRequest request, Forwarding forwarding, String contentType) {
        HttpHeaders headers = new DefaultHttpHeaders();
        meter = Meter.of(request, forwarding, contentType == null ? headers : headers.add("content-type", contentType));
    }

    public static Forwarding forwarding(String model, boolean askForUsage) {
        return new Forwarding(
                model, askForUsage ? Forwarding.UsageAsked.FINAL : Forwarding.UsageAsked.NONE, Set.of(), null);
    }

    /** JSON with single quotes for double ones. */
    public static String json(String text) {
        return text.replace('\'', '"');
    }

    public static LlmRequest request(Api api, String body, String... pointers) {
        return api.read(json(body).getBytes(UTF_8), List.of(pointers));
    }

    public static String events(String... data) {
        StringBuilder stream = new StringBuilder();
        for (String each : data) {
            stream.append("data: ").append(json(each)).append("\n\n");
        }
        return stream.toString();
    }

    public static String recording(String file) {
        try (InputStream in = Replay.class.getResourceAsStream("/wire/" + file)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The result of the body in one piece, checked to be the same byte by byte and when cut in two anywhere. */
    public static Result atEverySplit(LlmRequest request, boolean askedForUsage, String contentType, String body) {
        return atEverySplit(request, forwarding(null, askedForUsage), contentType, body);
    }

    public static Result atEverySplit(LlmRequest request, Forwarding forwarding, String contentType, String body) {
        byte[] bytes = body.getBytes(UTF_8);
        Result whole = new Replay(request, forwarding, contentType).send(body).end();
        assertThat(new Replay(request, forwarding, contentType).send(body, 1).end())
                .isEqualTo(whole);
        List<Integer> differing = new ArrayList<>();
        for (int cut = 0; cut < bytes.length; cut++) {
            Replay replay = new Replay(request, forwarding, contentType);
            if (!replay.send(bytes, 0, cut).send(bytes, cut, bytes.length).end().equals(whole)) {
                differing.add(cut);
            }
        }
        assertThat(differing).as("cuts that change the result").isEmpty();
        return whole;
    }

    public Replay send(String text) {
        return send(text, Integer.MAX_VALUE / 2);
    }

    public Replay send(String text, int pieceBytes) {
        byte[] bytes = text.getBytes(UTF_8);
        for (int from = 0; from < bytes.length; from += pieceBytes) {
            send(bytes, from, Math.min(bytes.length, from + pieceBytes));
        }
        return this;
    }

    /** The fragment lies amid other bytes, as it does in a network buffer. */
    public Replay send(byte[] bytes, int from, int to) {
        ByteBuf fragment = Unpooled.wrappedBuffer(bytes).setIndex(from, to);
        deliver(meter.pass(fragment));
        assertThat(fragment.refCnt()).isZero();
        return this;
    }

    public void deliver(ByteBuf out) {
        byte[] bytes = new byte[out.readableBytes()];
        out.readBytes(bytes).release();
        delivered.writeBytes(bytes);
    }

    public String delivered() {
        return delivered.toString(UTF_8);
    }

    public Usage usage() {
        return meter.usage(ESTIMATED_INPUT);
    }

    public Result end() {
        deliver(meter.end());
        meter.discard();
        return new Result(delivered(), usage(), meter.sawOutput(), meter.complete(), meter.failed());
    }
}
