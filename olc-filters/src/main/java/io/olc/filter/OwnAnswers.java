package io.olc.filter;

import io.olc.call.Call;
import io.olc.llm.ErrorBodies;
import io.olc.model.Refusal;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** Answers that the gateway gives itself. They bypass route filters, which are written for the backend's answers. */
final class OwnAnswers {
    private OwnAnswers() {}

    static Mono<Void> refuse(Call call, Refusal refusal) {
        call.refused(refusal);
        HttpHeaders headers = call.response().getHeaders();
        // A backend's head may have been copied before its body failed to come.
        headers.clearContentHeaders();
        headers.remove(HttpHeaders.TRANSFER_ENCODING);
        OwnHeaders.addRefusal(headers, refusal);
        return json(call, refusal.code().status(), ErrorBodies.json(call.api(), refusal, call.id()));
    }

    static Mono<Void> json(Call call, int status, byte[] body) {
        ServerHttpResponse response = call.response();
        response.setRawStatusCode(status);
        response.getHeaders().set(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_JSON_VALUE);
        response.getHeaders().setContentLength(body.length);
        call.end(false);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }
}
