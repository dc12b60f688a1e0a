package io.olc.llm;

import java.util.List;
import java.util.stream.Stream;

/**
 * The routes of vLLM, Ollama and llama.cpp that no pool is sent, and why. {@code bin/conformance} fails if vLLM has a
 * route that is neither here nor served.
 */
public final class ClosedRoutes {
    /** @param paths one that ends in a slash stands for all below it */
    private record Group(String why, List<String> paths) {
        Group(String why, String paths) {
            this(why, List.of(paths.strip().split("\\s+", -1)));
        }

        boolean has(String path) {
            return paths.stream().anyMatch(own -> own.endsWith("/") ? path.startsWith(own) : path.equals(own));
        }
    }

    private static final List<Group> GROUPS = List.of(
            new Group("it changes the server for all its callers. An operator can call the server itself", """
                    /v1/load_lora_adapter /v1/unload_lora_adapter /load_lora_adapter /unload_lora_adapter /adapters
                    /adapters/ /sleep /wake_up /release_kv_cache_memory /pause /resume /collective_rpc
                    /reset_prefix_cache /reset_mm_cache /reset_encoder_cache /start_profile /stop_profile
                    /abort_requests /inference/v1/abort_requests /scale_elastic_ep /checkpoint/ /v1/fault_tolerance/
                    /init_weight_transfer_engine /shutdown_weight_transfer_engine /start_weight_update
                    /start_draft_weight_update /update_weights /finish_weight_update /update_weight_version
                    /weight_checker /api/pull /api/push /api/create /api/copy /api/delete /api/blobs/
                    /lora-adapters /slots/ /models/load /models/unload
                    """),
            new Group(
                    "it describes one server, and a pool has many. The gateway's own health and metrics are on its admin port",
                    """
                    /health /v1/health /health_generate /ping /ready /readyz /load /version /metrics /server_info
                    /tokenizer_info /kv_event_sources /is_sleeping /is_paused /is_scaling_elastic_ep /weight_info
                    /get_world_size /inference/v1/render_fingerprint /docs /redoc /openapi.json /props /slots
                    /api/status /models/sse /index.html /bundle.js /bundle.css
                    """),
            new Group(
                    "it is a step between the servers of a split deployment. Use /v1/chat/completions, or /v1/completions with token ids",
                    """
                    /inference/v1/generate /v1/chat/completions/render /v1/chat/completions/derender
                    /v1/completions/render /v1/completions/derender /v1/messages/render /v1/responses/render
                    /cohere/v2/chat/render
                    """),
            new Group(
                    "only the server knows which API its body is for. Call that API's own path, such as /v1/chat/completions",
                    "/invocations /predict"),
            new Group("it uses the server's own account, tools or network", """
                    /api/me /api/signout /api/user/keys/ /api/experimental/ /tools /cors-proxy
                    """),
            new Group("it reaches a running call by an id, which may be another caller's", """
                    /v1/chat/completions/control /v1/stream /v1/stream/ /v1/streams/lookup
                    """),
            new Group("only llama.cpp has this spelling. The base URL probably lacks its /v1", """
                    /models /completions /chat/completions /chat/completions/input_tokens /responses
                    /responses/input_tokens /embeddings /audio/transcriptions
                    """),
            new Group(
                    "the gateway cannot meter its answers. Use /v1/chat/completions, /v1/completions or /v1/embeddings",
                    "/cohere/v2/chat /completion /infill /embedding"),
            new Group(
                    "the gateway cannot meter a WebSocket. An operator can declare a route to the server's URL",
                    "/v1/realtime"));

    private ClosedRoutes() {}

    /** A sentence, after a space, on why a path is closed or what its caller probably meant; else nothing. */
    public static String hint(String method, String path) {
        for (Group group : GROUPS) {
            if (group.has(path)) {
                return " It is closed on purpose: " + group.why + ".";
            }
        }
        if (Api.at(path) != null) {
            return method.equals("POST") ? "" : " It takes only POST.";
        }
        if (isServed("/v1" + path)) {
            return " The base URL probably lacks its /v1.";
        }
        return Stream.of("/v1/", "/v2/", "/api/")
                .map(path::lastIndexOf)
                .filter(at -> at > 0 && isServed(path.substring(at)))
                .findFirst()
                .map(at -> " The base URL probably has too much at its end: the path is " + path.substring(at) + ".")
                .orElse("");
    }

    private static boolean isServed(String path) {
        return Api.at(path) != null || path.equals("/v1/models") || path.equals("/api/tags");
    }
}
