package io.olc.app.demo;

import io.olc.app.mock.Words;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import tools.jackson.databind.json.JsonMapper;

/** Made-up coding agents. Each sends its whole conversation on every turn, with no session id. */
public final class AgentCrowd implements AutoCloseable {
    /**
     * @param tasks how many each agent does, one after another; each is a new conversation
     * @param turns of a task
     * @param firstTokens the size of a task's first prompt
     * @param toolTokens what a tool's result adds on each turn
     * @param pause the mean time that a tool runs
     */
    public record Plan(
            int agents, int tasks, int turns, int firstTokens, int toolTokens, int answerTokens, Duration pause) {}

    private final Plan plan;
    private final String model;
    private final IntFunction<HttpClient> clientOf;
    private final AgentTally tally = new AgentTally();
    private final Disposable work;

    public AgentCrowd(URI server, Plan plan) {
        this(agent -> HttpClient.newConnection().baseUrl(server.toString()), "llama-3-8b", plan);
    }

    /** @param clientOf an agent's number; it is asked on each turn */
    public AgentCrowd(IntFunction<HttpClient> clientOf, String model, Plan plan) {
        this.plan = plan;
        this.model = model;
        this.clientOf = clientOf;
        work = Flux.range(0, plan.agents()).flatMap(this::agent, plan.agents()).subscribe();
    }

    public AgentTally tally() {
        return tally;
    }

    private Flux<Void> agent(int agent) {
        // Seeded, so that every crowd with this plan does the same work.
        var random = new Random(agent);
        return Flux.range(0, plan.tasks())
                .concatMap(task -> task(agent, "Task " + task + " of agent " + agent, random));
    }

    private Flux<Void> task(int agent, String title, Random random) {
        List<Map<String, String>> messages = new ArrayList<>();
        messages.add(message("user", title + ". " + Words.text(plan.firstTokens())));
        return Flux.range(0, plan.turns())
                .concatMap(turn -> Mono.delay(Duration.ofNanos(
                                random.nextLong(2 * plan.pause().toNanos() + 1)))
                        .then(Mono.defer(() -> send(clientOf.apply(agent), messages)))
                        .doOnSuccess(ended -> {
                            messages.add(message("assistant", Words.text(plan.answerTokens())));
                            messages.add(message("user", Words.text(plan.toolTokens())));
                        }));
    }

    private Mono<Void> send(HttpClient client, List<Map<String, String>> messages) {
        var body = Map.of("model", model, "stream", true, "max_tokens", plan.answerTokens(), "messages", messages);
        AgentTally.Turn turn = tally.begin();
        return client.post()
                .uri("/v1/chat/completions")
                .send(ByteBufFlux.fromString(Mono.just(JsonMapper.shared().writeValueAsString(body))))
                .responseContent()
                .asString()
                .onErrorComplete()
                .collect(StringBuilder::new, (answer, piece) -> {
                    // A stream that waits may get comments, which are no part of the answer.
                    if (answer.append(piece).indexOf("data:") >= 0) {
                        turn.stopWaiting();
                    }
                })
                .doOnNext(answer -> turn.end(answer.indexOf("\"finish_reason\":\"length\"") >= 0))
                .then();
    }

    private static Map<String, String> message(String role, String content) {
        // Map.of's order is fixed within a JVM, so a message is written the same way on every turn.
        return Map.of("role", role, "content", content);
    }

    @Override
    public void close() {
        work.dispose();
    }
}
