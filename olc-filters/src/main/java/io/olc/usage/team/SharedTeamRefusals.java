package io.olc.usage.team;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.Keys;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** Puts this replica's refusals with those of the others; see {@code refusals.lua}. */
public final class SharedTeamRefusals {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final int TENANTS_PER_SEND = 100;
    private static final int AT_ONCE = 8;

    private final Script script = Script.of("refusals.lua");
    private final TeamRefusals local;
    private final RedisLink link;

    public SharedTeamRefusals(TeamRefusals local, RedisLink link) {
        this.local = local;
        this.link = link;
    }

    /** What cannot be sent now waits for the next time. */
    public Mono<Void> send() {
        return Flux.fromIterable(local.takeUnstored(TENANTS_PER_SEND).entrySet())
                .flatMap(tenant -> send(tenant.getKey(), tenant.getValue()), AT_ONCE)
                .then();
    }

    private Mono<byte[]> send(String tenant, List<TeamRefusal> refusals) {
        byte[][] keys = keys(tenant);
        Mono<byte[]> later = Mono.fromRunnable(() -> local.markUnstored(tenant, refusals.size()));
        if (!link.available(keys[0])) {
            return later;
        }
        List<Object> arguments = new ArrayList<>(
                List.of(TeamRefusals.OF_A_TENANT, TeamRefusals.OF_A_SENDER, TeamRefusals.KEPT.toSeconds()));
        refusals.forEach(each ->
                arguments.addAll(List.of(each.millis(), JsonMapper.shared().writeValueAsString(each))));
        byte[][] bytes =
                arguments.stream().map(each -> each.toString().getBytes(UTF_8)).toArray(byte[][]::new);
        return link.run(script, keys, bytes, TIMEOUT).onErrorResume(failure -> later);
    }

    /** It blocks. */
    List<TeamRefusal> of(String tenant) {
        byte[] json = link.run(script, keys(tenant), new byte[0][], TIMEOUT)
                .blockOptional()
                .orElseThrow();
        return List.of(JsonMapper.shared().readValue(json, TeamRefusal[].class));
    }

    private static byte[][] keys(String tenant) {
        return new byte[][] {Keys.of(Keys.tagOf(tenant), "refusals:" + URLEncoder.encode(tenant, UTF_8))};
    }
}
