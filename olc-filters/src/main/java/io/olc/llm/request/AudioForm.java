package io.olc.llm.request;

import static io.olc.llm.request.BodyCursor.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.Api;
import io.olc.llm.Bytes;
import io.olc.llm.Splices;
import io.olc.llm.request.FormScanner.Part;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** The body of a transcription or translation. It keeps the bytes that it began with, and only scans any that follow. */
public final class AudioForm implements RequestBody {
    private static final int MAX_FIRST_LINE_BYTES = 256;
    private static final Pattern FALSE = Pattern.compile("false|f|no|n|off|0", Pattern.CASE_INSENSITIVE);
    private static final PromptSize NO_PROMPT =
            new PromptSize(0, new TextMix.Shares(0, 0), 0, 1, false, false, List.of(), new PromptLayout());

    private final byte[] body;
    private final String boundary;
    private final FormFields fields = new FormFields();
    private final Map<String, String> values = new HashMap<>();
    private final AtomicLong seconds = new AtomicLong();
    private final Api api;
    private final FormScanner scanner;
    private boolean lateValue;

    /** The boundary is the body's own, and the backend is told that one, whatever the caller's header said. */
    public AudioForm(Api api, byte[] body, Collection<String> pointers) {
        int lineEnd = Bytes.findNewline(body, 0, Math.min(body.length, MAX_FIRST_LINE_BYTES));
        if (lineEnd < "--x\r".length()) {
            throw FormScanner.notAForm();
        }
        this.body = body;
        this.boundary = new String(body, 2, lineEnd - 3, ISO_8859_1);
        this.api = api;
        this.scanner = new FormScanner(boundary, part -> add(part, pointers));
        feed(body);
    }

    public void feed(byte[] more) {
        scanner.feed(more, 0, more.length);
    }

    public boolean closed() {
        return scanner.closed();
    }

    /** Fails unless it is closed, or if it has a field that can no longer be taken out. */
    public void finish(Forwarding forwarding) {
        scanner.finish();
        fields.watched.forEach((field, part) -> {
            if (isLate(part) && isDropped(field, forwarding)) {
                throw invalid("'" + field.key + "' is not passed on. Leave it out, or put it before the file.");
            }
        });
    }

    /** Whether a field that bears on the decision came after the first bytes. */
    public boolean hasLateFields() {
        return lateValue || fields.watched.values().stream().anyMatch(this::isLate);
    }

    private boolean isLate(Part part) {
        return part.to() > body.length;
    }

    private static boolean isDropped(RequestField field, Forwarding forwarding) {
        return field.isDropped(forwarding.tenant() != null)
                && !forwarding.allowFields().contains(field.key);
    }

    private void add(Part part, Collection<String> pointers) {
        fields.add(part);
        if (part.name().equals("file")) {
            seconds.addAndGet(AudioLength.seconds(body, part.valueFrom(), part.valueTo()));
        } else if (pointers.contains("/" + part.name())) {
            if (part.text() == null) {
                throw invalid("'" + part.name() + "' must be text of at most " + LlmRequest.MAX_TAG_BYTES + " bytes.");
            }
            values.put("/" + part.name(), part.text());
            lateValue |= isLate(part);
        }
    }

    public static LlmRequest read(Api api, byte[] body, Collection<String> pointers) {
        AudioForm form = new AudioForm(api, body, pointers);
        form.scanner.finish();
        return form.soFar();
    }

    public LlmRequest soFar() {
        Map<RequestField, String> names = new EnumMap<>(RequestField.class);
        Set<RequestField> switchedOn = EnumSet.noneOf(RequestField.class);
        for (RequestField field : fields.watched.keySet()) {
            String text = fields.text(field);
            if (text != null && (field == RequestField.MODEL || field == RequestField.LORA_PATH)) {
                names.put(field, text);
            } else if (text != null && !FALSE.matcher(text).matches()) {
                switchedOn.add(field);
            }
        }
        if (switchedOn.contains(RequestField.N)
                && !"1".equals(fields.text(RequestField.N))
                && !switchedOn.contains(RequestField.USE_BEAM_SEARCH)) {
            throw invalid("'n' must be 1: a recording's seconds are counted once.");
        }
        var settings = new LlmRequest.Settings(
                names, switchedOn, switchedOn, switchedOn.contains(RequestField.STREAM), false, 1, 0);
        var upload = new LlmRequest.Upload(contentType(), seconds::get, closed());
        return new LlmRequest(api, settings, NO_PROMPT, Map.copyOf(values), this, upload);
    }

    /** With nothing else in it that a backend could take for the boundary. */
    private String contentType() {
        return "multipart/form-data; boundary=" + (boundary.matches("[\\w-]+") ? boundary : '"' + boundary + '"');
    }

    @Override
    public byte[] body() {
        return body;
    }

    @Override
    public ByteBuf edit(LlmRequest request, Forwarding forwarding) {
        Splices splices = new Splices();
        String model = forwarding.model();
        if (model != null && !model.isEmpty() && !model.equals(request.model())) {
            Part named = fields.watched.get(RequestField.MODEL);
            if (named == null) {
                splices.replace(
                        0,
                        0,
                        "--" + boundary + "\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n" + model
                                + "\r\n");
            } else {
                splices.replace(named.valueFrom(), named.valueTo(), model);
            }
        }
        fields.watched.forEach((field, part) -> {
            if (isDropped(field, forwarding)) {
                splices.replace(part.from(), part.to(), "");
            }
        });
        return splices.applyTo(Unpooled.wrappedBuffer(body), 0);
    }
}
