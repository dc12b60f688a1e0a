package io.olc.bench.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpResponse;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/** Makes one call at a time, to either replica. Its seed fixes the calls and their order. */
final class Client implements AutoCloseable {
    private static final int TURNS_IN_A_SESSION = 8;
    /** Over the 4 MiB that Linux may buffer for a socket, as chat events. */
    private static final int LONG_ANSWER_TOKENS = 25_000;

    private static final int UPLOAD_PIECES = 8;

    private final String name;
    private final Random random;
    private final List<Gateway> replicas;
    private final Consumer<SoakCall> ledger;
    private final Map<URI, Wire> idle = new HashMap<>();
    private int calls;
    private int turns;

    Client(String name, long seed, List<Gateway> replicas, Consumer<SoakCall> ledger) {
        this.name = name;
        this.random = new Random(seed);
        this.replicas = replicas;
        this.ledger = ledger;
    }

    void callOnce() throws IOException, InterruptedException {
        SoakCall call = plan(Kind.draw(random));
        // Its own generator, so that a call that breaks early does not shift the ones after it.
        var dice = new Random(random.nextLong());
        URI replica = pick(replicas).url();
        Wire wire = idle.containsKey(replica) ? idle.remove(replica) : new Wire(replica);
        try {
            send(call, wire, dice);
            receive(call, wire, dice);
        } catch (IOException e) {
            call.broken = e.toString();
        }
        call.endedNanos = System.nanoTime();
        ledger.accept(call);
        if (wire.reusable() && !call.kind.leaves()) {
            idle.put(replica, wire);
        } else {
            wire.close();
        }
        Thread.sleep(dice.nextInt(400));
    }

    /** Starts a long stream and reads only its head. Returns whether it was admitted. */
    boolean takeSlot(Wire wire, int tenant, String model) throws IOException {
        var call = new SoakCall(name + "-" + calls++, Kind.SLOT_PROBE, SoakApi.CHAT, true, new TokenTotals(10, 50_000));
        byte[] body = call.api.body(model, call.asked, true);
        wire.begin(head(call, call.api.path, Gateway.authorization(tenant), "Content-Length: " + body.length));
        wire.write(body);
        readHead(call, wire);
        call.endedNanos = System.nanoTime();
        ledger.accept(call);
        return call.status == 200;
    }

    private SoakCall plan(Kind kind) {
        SoakApi api =
                kind == Kind.EMBEDDING ? SoakApi.EMBEDDINGS : kind.stalls() ? SoakApi.CHAT : pick(SoakApi.GENERATING);
        if (kind.inSession()) {
            api = SoakApi.WITH_HISTORY.get(++turns / TURNS_IN_A_SESSION % SoakApi.WITH_HISTORY.size());
        }
        boolean stream = switch (kind) {
            case UNSTREAMED, EMBEDDING, LEAVES_AWAITING_HEAD -> false;
            case STREAM, SLOW_READER, LEAVES_MID_STREAM, LEAVES_MID_TURN, LEAVES_WITHOUT_READING -> true;
            default -> random.nextBoolean();
        };
        int input = switch (kind) {
            case LARGE_BODY -> SoakFleet.MAX_BODY_BYTES / 8;
            case TOO_LARGE_DECLARED, TOO_LARGE_CHUNKED -> SoakFleet.MAX_BODY_BYTES / 4;
            default -> 10 + random.nextInt(2000);
        };
        int output = switch (kind) {
            case EMBEDDING -> 0;
            case SLOW_READER, LEAVES_WITHOUT_READING -> LONG_ANSWER_TOKENS;
            case LEAVES_AWAITING_HEAD, LEAVES_MID_STREAM, LEAVES_MID_TURN -> 200;
            case QUEUED -> SoakFleet.TOKENS_A_SECOND;
            default -> 1 + random.nextInt(12);
        };
        var asked = kind == Kind.PLAIN_ROUTE ? TokenTotals.NONE : new TokenTotals(input, output);
        return new SoakCall(name + "-" + calls++, kind, api, stream, asked);
    }

    private void send(SoakCall call, Wire wire, Random dice) throws IOException, InterruptedException {
        byte[] body = body(call, dice);
        String path = switch (call.kind) {
            case JUNK_PATH -> "/v1/junk-" + call.mark;
            case PLAIN_ROUTE -> "/plain/v1/models";
            default -> call.api.path;
        };
        String authorization = switch (call.kind) {
            case JUNK_KEY -> "Bearer junk-" + call.mark;
            case OVER_RATE -> Gateway.authorization(SoakFleet.RATIONED_TENANT);
            default -> Gateway.authorization(dice.nextBoolean() ? SoakFleet.SHARED_TENANT : SoakFleet.NODE_TENANT);
        };
        boolean chunked = call.kind == Kind.TOO_LARGE_CHUNKED;
        String head = head(
                call, path, authorization, chunked ? "Transfer-Encoding: chunked" : "Content-Length: " + body.length);
        if (call.kind == Kind.LEAVES_IN_REQUEST_HEAD) {
            wire.begin(head.substring(0, 1 + dice.nextInt(head.length() - 5)));
            return;
        }
        wire.begin(head);
        switch (call.kind) {
            case LEAVES_UPLOADING -> wire.write(Arrays.copyOf(body, dice.nextInt(body.length)));
            case SLOW_UPLOAD -> {
                for (int i = 0; i < UPLOAD_PIECES; i++) {
                    Thread.sleep(dice.nextInt(300));
                    wire.write(Arrays.copyOfRange(
                            body, body.length * i / UPLOAD_PIECES, body.length * (i + 1) / UPLOAD_PIECES));
                }
            }
            case TOO_LARGE_CHUNKED -> {
                wire.write("%x\r\n".formatted(body.length).getBytes(UTF_8));
                wire.write(body);
                wire.write("\r\n0\r\n\r\n".getBytes(UTF_8));
            }
            default -> wire.write(body);
        }
    }

    private static byte[] body(SoakCall call, Random dice) {
        String model = switch (call.kind) {
            case JUNK_MODEL -> "junk-" + call.mark;
            case QUEUED, LEAVES_QUEUED -> SoakFleet.NARROW;
            case SLOW_READER, LEAVES_WITHOUT_READING -> SoakFleet.INSTANT;
            case LEAVES_AWAITING_HEAD, LEAVES_MID_STREAM, LEAVES_MID_TURN -> SoakFleet.PACED;
            default ->
                List.of(SoakFleet.PACED, SoakFleet.ALIAS, SoakFleet.INSTANT).get(dice.nextInt(3));
        };
        byte[] body = call.kind == Kind.PLAIN_ROUTE ? new byte[0] : call.api.body(model, call.asked, call.stream);
        return call.kind == Kind.JUNK_BODY ? Arrays.copyOf(body, dice.nextInt(body.length)) : body;
    }

    private String head(SoakCall call, String path, String authorization, String framing) {
        String session =
                call.kind.inSession() ? "X-Session-Id: " + name + "-" + turns / TURNS_IN_A_SESSION + "\r\n" : "";
        return String.join(
                "\r\n",
                (call.kind == Kind.PLAIN_ROUTE ? "GET " : "POST ") + path + " HTTP/1.1",
                "Host: localhost",
                "Authorization: " + authorization,
                "Content-Type: application/json",
                "X-Call: " + call.mark,
                session + framing,
                "\r\n");
    }

    private static void receive(SoakCall call, Wire wire, Random dice) throws IOException, InterruptedException {
        switch (call.kind) {
            // These close in good order. A reset could discard a request that the gateway has yet to read.
            case LEAVES_IN_REQUEST_HEAD, LEAVES_UPLOADING, LEAVES_QUEUED, LEAVES_AWAITING_HEAD ->
                Thread.sleep(dice.nextInt(4) == 0 ? dice.nextInt(4) : dice.nextInt(300));
            case LEAVES_MID_STREAM, LEAVES_MID_TURN, LEAVES_WITHOUT_READING -> {
                readHead(call, wire);
                wire.readBody(dice.nextInt(2000));
                Thread.sleep(call.kind.stalls() ? Kind.STALL_MILLIS : 0);
                if (dice.nextBoolean()) {
                    wire.dropOnClose();
                }
            }
            default -> {
                readHead(call, wire);
                Thread.sleep(call.kind.stalls() ? Kind.STALL_MILLIS : 0);
                String answer = wire.readAll();
                call.whole = call.status == 200 && !SoakApi.hasError(answer);
                call.reported = SoakApi.reportedIn(answer);
            }
        }
    }

    private static void readHead(SoakCall call, Wire wire) throws IOException {
        HttpResponse head = wire.readHead();
        call.status = head.status().code();
        call.requestId = head.headers().get("x-request-id");
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Closes its idle connections. It may call again afterwards. */
    @Override
    public void close() throws IOException {
        for (Wire wire : idle.values()) {
            wire.close();
        }
        idle.clear();
    }
}
