package io.olc.bench.abuse;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.olc.bench.rig.ChatBody;
import java.io.IOException;
import java.util.Map;
import java.util.function.UnaryOperator;

/** What a caller can make the gateway hold. */
enum Abuse {
    TINY_HEADERS("4,000 heads of 7,000 headers, never ended") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            byte[] head = bytes("POST / HTTP/1.1\r\n" + "a: b\r\n".repeat(7000));
            sockets.send(4000, i -> head);
            return sockets.outcomes(false);
        }
    },
    LONG_HEADERS("42,500 heads of one 60 KB header, never ended") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            byte[] head = bytes("POST / HTTP/1.1\r\na: " + "b".repeat(60_000));
            sockets.send(42_500, i -> head);
            return sockets.outcomes(false);
        }
    },
    SILENCE("20,000 connections that send nothing") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            sockets.send(20_000, i -> new byte[0]);
            return sockets.outcomes(false);
        }
    },
    PIPELINING("2,000 connections that send 1,500 requests at once, and read nothing") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            byte[] requests = bytes(
                    call(tokenOf.apply("abuser"), slowCall(0)) + "GET / HTTP/1.1\r\nhost: a\r\n\r\n".repeat(1500));
            sockets.send(2000, i -> requests);
            return sockets.outcomes(false);
        }
    },
    STALLED_UPLOADS("20 tenants declare 32 MiB, send 4 MB and stall, 5 times each") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            sockets.send(100, i -> bytes(head(tokenOf.apply("uploader-" + i % 20), 32 << 20) + " ".repeat(4_000_000)));
            return sockets.outcomes(false);
        }
    },
    LARGE_CALLS("1,200 unstreamed calls of 600 KB that each take 8 s") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            byte[] call = bytes(call(tokenOf.apply("abuser"), slowCall(600_000)));
            sockets.send(1200, i -> call);
            return sockets.outcomes(true);
        }
    },
    OPEN_CALLS("10,000 calls of one tenant that each take 8 s, with 100 headers") {
        @Override
        Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException {
            byte[] call = bytes(call(tokenOf.apply("abuser") + "\r\na: b".repeat(100), slowCall(0)));
            sockets.send(10_000, i -> call);
            return sockets.outcomes(true);
        }
    };

    final String title;

    Abuse(String title) {
        this.title = title;
    }

    /** @param tokenOf a tenant's Authorization header */
    abstract Map<String, Integer> run(Sockets sockets, UnaryOperator<String> tokenOf) throws IOException;

    private static String slowCall(int padding) {
        return "{\"model\":\"slow\",\"max_tokens\":8,\"messages\":[{\"role\":\"user\",\"content\":\"a\"}],\"user\":\""
                + "a".repeat(padding) + "\"}";
    }

    static String call(String authorization, String body) {
        return head(authorization, body.length()) + body;
    }

    private static String head(String authorization, int length) {
        return "POST " + ChatBody.PATH + " HTTP/1.1\r\nhost: a\r\nauthorization: " + authorization
                + "\r\ncontent-length: " + length + "\r\n\r\n";
    }

    static byte[] bytes(String text) {
        return text.getBytes(US_ASCII);
    }
}
