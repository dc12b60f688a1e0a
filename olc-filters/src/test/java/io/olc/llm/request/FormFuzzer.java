package io.olc.llm.request;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.request.FormScanner.Part;
import io.olc.model.RefusedException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A form is refused, or has the parts that splitting it finds, however it is cut; and an edit leaves a good form. */
public final class FormFuzzer {
    private FormFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) {
        LlmRequest request;
        try {
            request = Api.TRANSCRIPTIONS.read(body, List.of());
        } catch (RefusedException refused) {
            return;
        }
        String text = new String(body, StandardCharsets.ISO_8859_1);
        String boundary = text.substring(2, text.indexOf('\r'));
        List<Part> parts = parts(boundary, body, body.length);
        assertEquals(parts, parts(boundary, body, 1));
        assertEquals(parts, parts(boundary, body, 13));

        String[] pieces = ("\n" + text).split(Pattern.quote("\n--" + boundary), -1);
        assertEquals(pieces.length - 2, parts.size());
        for (int i = 0; i < parts.size(); i++) {
            String piece = pieces[i + 1];
            assertEquals(
                    piece.substring(piece.indexOf("\r\n\r\n") + 4, piece.length() - 1),
                    text.substring(
                            (int) parts.get(i).valueFrom(), (int) parts.get(i).valueTo()));
        }

        ByteBuf sent = request.forBackend(Replay.forwarding("other", true));
        byte[] edited = ByteBufUtil.getBytes(sent);
        sent.release();
        if (parts.size() < 1000) {
            LlmRequest again = Api.TRANSCRIPTIONS.read(edited, List.of());
            assertEquals("other", again.model());
            assertEquals(request.audioSeconds(), again.audioSeconds());
            assertFalse(again.sets(RequestField.PRIORITY));
        }
    }

    private static List<Part> parts(String boundary, byte[] body, int step) {
        List<Part> parts = new ArrayList<>();
        FormScanner scanner = new FormScanner(boundary, parts::add);
        for (int at = 0; at < body.length; at += step) {
            scanner.feed(body, at, Math.min(body.length, at + step));
        }
        scanner.finish();
        return parts;
    }
}
