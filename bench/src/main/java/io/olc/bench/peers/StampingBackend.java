package io.olc.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.olc.bench.overhead.Workload;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.TokenTotals;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two endpoints that answer like vLLM and do as little as they can, on one thread. A stream's events each carry the time at
 * which they were written, and go on until {@link #endStreams}. A large body is not read.
 */
final class StampingBackend implements AutoCloseable {
    static final String MODEL = Workload.CALLS.model;
    static final int EVENTS_PER_SECOND = 50;

    /** Around an event's time, which is in microseconds. */
    static final char STAMP_START = '~';

    static final char STAMP_END = ';';

    /** What an unstreamed answer says, before the number of the endpoint. */
    static final String SIGNATURE = "This answer comes from endpoint ";

    private static final long EPOCH = System.nanoTime();
    private static final int GAP_MILLIS = 1000 / EVENTS_PER_SECOND;
    private static final int MOST_BYTES_READ = 8_192;
    private static final int BYTES_PER_TOKEN = 4;
    private static final int ANSWER_TOKENS = 16;
    private static final Pattern STREAM = Pattern.compile("\"stream\": ?true");
    private static final String JSON = "application/json";
    private static final String OPENING =
            "{\"id\":\"chatcmpl-8f8d5d08fc57b366\",\"created\":1700000000,\"model\":\"" + MODEL + "\",";
    private static final String CHUNK = "data: " + OPENING + "\"object\":\"chat.completion.chunk\",\"choices\":[";
    private static final String MODELS =
            "{\"object\":\"list\",\"data\":[{\"id\":\"" + MODEL + "\",\"object\":\"model\",\"owned_by\":\"vllm\"}]}";

    /** The cache is so large that no conversation waits for it. */
    private static final String METRICS = """
            vllm:cache_config_info{block_size="16",enable_prefix_caching="True",engine="0",num_gpu_blocks="100000000"} 1.0
            vllm:num_requests_running{engine="0"} %d
            vllm:num_requests_waiting{engine="0"} 0
            vllm:kv_cache_usage_perc{engine="0"} 0.01
            vllm:num_preemptions_total{engine="0"} 0
            vllm:prompt_tokens_total{engine="0"} %d
            vllm:generation_tokens_total{engine="0"} %d
            vllm:time_to_first_token_seconds_count{engine="0"} %d
            """;

    private static final class Endpoint {
        final int number;
        long running;
        long calls;
        long input;
        long output;

        Endpoint(int number) {
            this.number = number;
        }
    }

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    final EventLoop loop = group.next();
    private final List<Endpoint> endpoints = List.of(new Endpoint(0), new Endpoint(1));
    final List<URI> urls = endpoints.stream().map(this::listen).toList();

    /** The streams of each millisecond of a gap, so that events are spread as those of many servers would be. */
    private final List<List<Exchange>> turns =
            Stream.<List<Exchange>>generate(ArrayList::new).limit(GAP_MILLIS).toList();

    private @Nullable Future<?> ticking;
    private boolean keeping;
    private int ticks;
    private int streams;

    static long micros() {
        return (System.nanoTime() - EPOCH) / 1000;
    }

    /** Runs something on the thread that owns the state. */
    <T> T ask(Callable<T> question) {
        return loop.submit(question).syncUninterruptibly().getNow();
    }

    TokenTotals served() {
        return ask(() -> endpoints.stream()
                .map(each -> new TokenTotals(each.input, each.output))
                .reduce(TokenTotals.NONE, TokenTotals::plus));
    }

    /** Until this, a stream ends after its first event. Now it stays open and silent, so that many open quickly. */
    void keepStreams() {
        loop.submit(() -> keeping = true).syncUninterruptibly();
    }

    void playStreams() {
        loop.submit(() -> ticking = loop.scheduleAtFixedRate(this::tick, 1, 1, TimeUnit.MILLISECONDS))
                .syncUninterruptibly();
    }

    void endStreams() {
        loop.submit(() -> {
                    keeping = false;
                    if (ticking != null) {
                        ticking.cancel(false);
                    }
                    turns.forEach(turn -> {
                        turn.forEach(Exchange::finish);
                        turn.clear();
                    });
                })
                .syncUninterruptibly();
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private void tick() {
        turns.get(ticks++ % GAP_MILLIS).forEach(Exchange::emit);
    }

    private URI listen(Endpoint endpoint) {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(
                                        new HttpRequestDecoder(new HttpDecoderConfig().setMaxChunkSize(1 << 20)),
                                        new Exchange(endpoint, channel));
                    }
                })
                .bind("127.0.0.1", 0)
                .syncUninterruptibly()
                .channel();
        return URI.create("http://127.0.0.1:" + ((InetSocketAddress) listener.localAddress()).getPort());
    }

    /** One connection's calls, one after another. */
    private final class Exchange extends SimpleChannelInboundHandler<HttpObject> {
        private final Endpoint endpoint;
        private final Channel channel;
        private final StringBuilder body = new StringBuilder();
        private String path = "";
        private int bytes;
        private int input;
        private int output;
        private boolean usageAtEnd;
        private boolean usageInEach;

        Exchange(Endpoint endpoint, Channel channel) {
            this.endpoint = endpoint;
            this.channel = channel;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
            if (message instanceof HttpRequest request) {
                path = request.uri();
                body.setLength(0);
                bytes = 0;
            }
            if (message instanceof HttpContent piece) {
                bytes += piece.content().readableBytes();
                if (bytes <= MOST_BYTES_READ) {
                    body.append(piece.content().toString(US_ASCII));
                }
            }
            if (message instanceof LastHttpContent) {
                switch (path) {
                    case ChatBody.PATH -> chat();
                    case "/health" -> reply("200 OK", "text/plain", "");
                    case "/v1/models" -> reply("200 OK", JSON, MODELS);
                    case "/metrics" ->
                        reply(
                                "200 OK",
                                "text/plain",
                                METRICS.formatted(endpoint.running, endpoint.input, endpoint.output, endpoint.calls));
                    default -> reply("404 Not Found", JSON, "{}");
                }
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable reset) {
            context.close();
        }

        private void chat() {
            input = bytes / BYTES_PER_TOKEN;
            endpoint.input += input;
            endpoint.calls++;
            if (!STREAM.matcher(body).find()) {
                output = ANSWER_TOKENS;
                endpoint.output += output;
                reply(
                        "200 OK",
                        JSON,
                        OPENING
                                + "\"object\":\"chat.completion\",\"choices\":[{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":\""
                                + SIGNATURE + endpoint.number + "\"},\"logprobs\":null,\"finish_reason\":\"length\"}]"
                                + usage() + "}");
                return;
            }
            output = 0;
            usageAtEnd = body.indexOf("include_usage") >= 0;
            usageInEach = body.indexOf("continuous_usage_stats") >= 0;
            endpoint.running++;
            write("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n");
            emit();
            if (keeping) {
                turns.get(streams++ % GAP_MILLIS).add(this);
            } else {
                finish();
            }
        }

        /** A stream whose reader is far behind, or gone, loses its turn. */
        void emit() {
            if (channel.isWritable()) {
                output++;
                endpoint.output++;
                write(chunk(event("\"content\":\"" + STAMP_START + micros() + STAMP_END + "\"", "null")));
            }
        }

        void finish() {
            endpoint.running--;
            String totals = usageAtEnd ? CHUNK + "]" + usage() + "}\n\n" : "";
            write(chunk(event("\"content\":\"\"", "\"stop\"") + totals + "data: [DONE]\n\n") + chunk(""));
        }

        private String event(String delta, String finishReason) {
            return CHUNK + "{\"index\":0,\"delta\":{" + delta + "},\"logprobs\":null,\"finish_reason\":" + finishReason
                    + "}]" + (usageInEach ? usage() : "") + "}\n\n";
        }

        private String usage() {
            return ",\"usage\":{\"prompt_tokens\":" + input + ",\"total_tokens\":" + (input + output)
                    + ",\"completion_tokens\":" + output + "}";
        }

        private static String chunk(String text) {
            return Integer.toHexString(text.length()) + "\r\n" + text + "\r\n";
        }

        private void reply(String status, String type, String text) {
            write("HTTP/1.1 " + status + "\r\ncontent-type: " + type + "\r\ncontent-length: " + text.length()
                    + "\r\n\r\n" + text);
        }

        private void write(String text) {
            channel.writeAndFlush(
                    channel.alloc().directBuffer(text.length()).writeBytes(text.getBytes(US_ASCII)),
                    channel.voidPromise());
        }
    }
}
