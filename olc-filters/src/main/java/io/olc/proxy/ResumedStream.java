package io.olc.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.olc.call.Call;
import io.olc.decision.Routes;
import io.olc.llm.Api;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.Forwarding;
import io.olc.model.Refusal;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.BackendListener;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** Relays a stored response's events again, as fast as the client reads. The call that made them pays for them. */
final class ResumedStream implements BackendListener {
    private final Call call;
    private final ClientFeed client;
    private final PoolConfig.Timeouts timeouts;
    private final Forwarding ids;
    private @Nullable BackendConnection connection;
    private @Nullable HttpResponse head;

    /** It only rewrites ids and keeps events whole. */
    private @Nullable Meter meter;

    private boolean closed;

    private ResumedStream(
            RoutedRequest routed, MonoSink<Void> headAwaited, PoolConfig.Timeouts timeouts, Forwarding ids) {
        this.call = routed.call();
        this.client = new ClientFeed(routed, headAwaited, this::keepPace);
        this.timeouts = timeouts;
        this.ids = ids;
    }

    /** Subscribe on the call's loop. Completes when the answer has gone. */
    static Mono<Void> relay(
            RoutedRequest routed,
            Endpoint keeper,
            FullHttpRequest request,
            PoolConfig.Timeouts timeouts,
            Forwarding ids) {
        Call call = routed.call();
        // So that it counts as a request even if its client leaves.
        call.passedOn();
        CompletableFuture<ResumedStream> begun = new CompletableFuture<>();
        return Mono.<Void>create(headAwaited -> {
                    ResumedStream stream = new ResumedStream(routed, headAwaited, timeouts, ids);
                    begun.complete(stream);
                    keeper.origin()
                            .connect(
                                    call.loop(),
                                    Routes.connectTimeoutMillis(call.facts().route()))
                            .subscribe(
                                    open -> stream.send(open, request),
                                    error -> call.loop().execute(() -> stream.onFailure(Failure.NOT_SENT)));
                })
                .then(Mono.fromFuture(begun).flatMap(stream -> stream.client.deliver()))
                .doFinally(signal -> begun.thenAcceptAsync(ResumedStream::close, call.loop()));
    }

    private void send(BackendConnection open, FullHttpRequest request) {
        if (closed) {
            open.abort();
        } else {
            connection = open;
            open.send(request, timeouts.firstToken(), this);
        }
    }

    @Override
    public void onHead(HttpResponse received) {
        head = received;
        if (received.status().codeClass() == HttpStatusClass.SUCCESS) {
            meter = Meter.of(Api.RESPONSES.read("{}".getBytes(UTF_8), List.of()), ids, received.headers());
        }
    }

    @Override
    public void onContent(ByteBuf content) {
        client.add(meter == null ? content : meter.pass(content));
    }

    @Override
    public void onReadComplete() {
        if (client.headSent()) {
            client.flush();
        } else if (head != null) {
            client.sendHead(head, meter != null);
        }
        keepPace();
    }

    private void keepPace() {
        if (connection != null && client.behind()) {
            connection.pause();
        } else if (connection != null) {
            connection.resume(meter != null && meter.sawOutput() ? timeouts.idle() : timeouts.firstToken());
        }
    }

    @Override
    public void onEnd() {
        if (meter != null) {
            client.add(meter.end());
        }
        finish();
    }

    @Override
    public void onFailure(Failure failure) {
        Refusal why = failure == Failure.TIMED_OUT ? Dispatcher.TIMED_OUT : StoredResponses.NO_ANSWER;
        if (closed) {
            return;
        }
        if (!client.headSent()) {
            client.refuse(why);
        } else if (meter != null && meter.isStream()) {
            call.refused(why);
            client.add(meter.errorEvent(why));
            finish();
        } else {
            call.abort(why);
        }
    }

    private void finish() {
        connection = null;
        client.end();
        onReadComplete();
    }

    private void close() {
        closed = true;
        client.close();
        if (connection != null) {
            connection.abort();
        }
        if (meter != null) {
            meter.discard();
        }
    }
}
