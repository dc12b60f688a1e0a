package io.olc.filter;

import io.olc.decision.Decider;
import io.olc.llm.request.AudioForm;
import io.olc.llm.request.FormFields;
import io.olc.llm.request.FormScanner;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.tenant.Caller;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * An audio upload that streams through to a URL while its form's {@code model} is checked. That field may come after the
 * file, so a refusal breaks the upload off, and the backend never has a whole request.
 */
final class CheckedUpload extends ServerHttpRequestDecorator {
    private static final Pattern BOUNDARY = Pattern.compile("(?i)multipart/form-data;.*\\bboundary=\"?([^\";\\s]+)");

    private final Caller caller;
    private final String boundary;
    private final HttpHeaders headers;

    CheckedUpload(ServerHttpRequest request, Caller caller) {
        super(request);
        this.caller = caller;
        Matcher type = BOUNDARY.matcher(String.valueOf(request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE)));
        this.boundary = type.lookingAt() ? type.group(1) : "";
        // Now, so that a body that is no form is refused before a backend is called.
        var unused = new Check();
        this.headers = HttpHeaders.copyOf(request.getHeaders());
        headers.set(HttpHeaders.CONTENT_TYPE, AudioForm.contentType(boundary));
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public Flux<DataBuffer> getBody() {
        return Flux.defer(() -> {
            Check check = new Check();
            return super.getBody().map(check::pass).concatWith(Mono.fromRunnable(check::finish));
        });
    }

    private final class Check {
        private final FormFields fields = new FormFields();
        private final FormScanner scanner = new FormScanner(boundary, fields::add);
        private final byte[] window = new byte[8192];
        private long seen;

        DataBuffer pass(DataBuffer fragment) {
            try {
                int start = fragment.readPosition();
                seen += fragment.readableByteCount();
                while (fragment.readableByteCount() > 0) {
                    int size = Math.min(window.length, fragment.readableByteCount());
                    fragment.read(window, 0, size);
                    scanner.feed(window, 0, size);
                }
                checkModel();
                // With a declared length, this fragment would complete the backend's request.
                if (seen == headers.getContentLength()) {
                    finish();
                }
                return fragment.readPosition(start);
            } catch (RuntimeException refused) {
                DataBufferUtils.release(fragment);
                throw refused;
            }
        }

        private void checkModel() {
            String model = fields.model();
            Refusal forbidden = model == null ? null : Decider.forbidden(caller, model, fields.adapter(), model);
            if (forbidden != null) {
                throw forbidden.toException();
            }
        }

        void finish() {
            scanner.finish();
            if (fields.model() == null) {
                throw Refusal.of(ErrorCode.INVALID_REQUEST, "The form must name a 'model'.")
                        .toException();
            }
        }
    }
}
