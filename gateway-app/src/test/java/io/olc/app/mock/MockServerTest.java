package io.olc.app.mock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.olc.app.mock.engine.CacheLookups;
import io.olc.app.mock.engine.EngineSettings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class MockServerTest {
    private static final String CHAT = "/v1/chat/completions";
    private static final MockSettings INSTANT = MockSettings.defaults().withInstant();
    private static final EngineSettings FAST_ENGINE = EngineSettings.DEFAULT.withSpeed(50);
    private static final MockSettings FAST = MockSettings.defaults().withEngine(FAST_ENGINE);
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private MockServer mock;

    @AfterEach
    void stop() {
        mock.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/chat/completions | {'messages':[{'role':'user','content':'a b'}],'max_tokens':'3'}          | 6   | 3  | 'completion_tokens':3
            /v1/chat/completions | {'messages':['a'],'max_tokens':9,'max_completion_tokens':2,'n':3}        | 5   | 6  | 'completion_tokens':6
            /v1/chat/completions | {'messages':[{'content':[{'type':'image_url','image_url':'x y'}]}]}      | 260 | 32 | 'finish_reason':'stop'
            /v1/completions      | {'prompt':[[1,2,3],[4]],'n':2,'max_tokens':5,'max_completion_tokens':1}  | 4   | 20 | 'completion_tokens':20
            /v1/rerank           | {'query':'a b','documents':['c','d e']}                                  | 7   | 0  | 'total_tokens':7}
            /v1/score            | {'text_1':'a','text_2':['b','c']}                                        | 4   | 0  | 'prompt_tokens':4
            /api/chat            | {'messages':[{'content':'a'}],'options':{'num_predict':2}}               | 5   | 2  | 'prompt_eval_count':5,'eval_count':2}
            /api/generate        | {'prompt':'a b','stream':false,'options':{'num_predict':-1}}             | 6   | 32 | 'response':'This answer comes
            /api/embed           | {'input':['a b','c']}                                                    | 3   | 0  | 'prompt_eval_count':3
            """)
    void countsWhatItReports(String path, String body, int input, int output, String fragment) throws Exception {
        mock = MockServer.start(INSTANT);

        assertThat(post(path, body).body()).contains(json(fragment));
        assertThat(List.of(mock.requests(), mock.promptTokens(), mock.generationTokens(), mock.aborted()))
                .containsExactly(1L, (long) input, (long) output, 0L);
    }

    @ParameterizedTest
    @CsvSource({"true,8192,32,end_turn", "true,5,5,max_tokens", "false,40,40,max_tokens"})
    void anAnswerMayEndBeforeItsCap(boolean natural, int cap, long length, String reason) throws Exception {
        mock = MockServer.start(INSTANT.withNaturalEnd(natural));

        assertThat(post("/v1/messages", "{'messages':['a'],'max_tokens':" + cap + "}")
                        .body())
                .contains(json("'stop_reason':'" + reason + "'"));
        assertThat(mock.generationTokens()).isEqualTo(length);
    }

    @Test
    void streamsCarryUsageOnlyAsAsked() throws Exception {
        mock = MockServer.start(MockSettings.defaults().withTokensPerSecond(1_000));
        String call = "{'messages':['a'],'n':2,'max_tokens':2,'stream':true,'stream_options':{%s}}";

        assertThat(streamedUsage(call.formatted(""))).isEmpty();
        assertThat(streamedUsage(call.formatted("'continuous_usage_stats':true")))
                .isEmpty();
        assertThat(streamedUsage(call.formatted("'include_usage':true"))).containsExactly(4);
        assertThat(streamedUsage(call.formatted("'include_usage':true,'continuous_usage_stats':true")))
                .containsExactly(0, 1, 0, 1, 2, 2, 4);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/chat/completions | {                                                          | 400 | not JSON
            /v1/chat/completions | ``                                                         | 400 | JSON object
            /v1/chat/completions | {}                                                         | 400 | required: messages
            /v1/chat/completions | {'messages':[]}                                            | 400 | empty
            /v1/chat/completions | {'messages':['a'],'max_tokens':1.5}                        | 400 | max_tokens must be
            /v1/chat/completions | {'messages':['a'],'max_tokens':400000}                     | 400 | context length
            /v1/chat/completions | {'messages':['a'],'n':20000}                               | 400 | choices
            /v1/chat/completions | {'messages':['a'],'stream_options':{'include_usage':true}} | 400 | Stream options
            /v1/messages         | {'messages':['a'],'stream':'maybe'}                        | 400 | 'param':'body.stream'
            /api/chat            | {'messages':['a'],'model':'other'}                         | 404 | {'error':'The model
            /v1/completions      | {'prompt':'a','cache_salt':''}                             | 400 | cache_salt
            /v1/completions      | {'prompt':'a','n':2,'temperature':0}                       | 400 | greedy
            /v1/other            | {}                                                         | 404 | {'detail':'Not Found'}
            """)
    void badRequestsDoNoWork(String path, String body, int status, String fragment) throws Exception {
        mock = MockServer.start(MockSettings.defaults());

        HttpResponse<String> response = post(path, body);

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).contains(json(fragment));
        assertThat(mock.requests()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'role':'user','content':'a'} | 'auto'                    | 'name':'f','arguments':'{\\'city
            {'role':'user','content':'a'} | {'function':{'name':'g'}} | 'name':'g'
            {'role':'user','content':'a'} | {'function':{'name':'h'}} | does not match
            {'role':'user','content':'a'} | 'none'                    | 'content':'This
            {'role':'tool','content':'a'} | 'auto'                    | 'content':'This
            {'role':'tool','content':'a'} | 'required'                | 'finish_reason':'tool_calls'
            """)
    void callsTheChosenToolUntilItHasAResult(String message, String choice, String fragment) throws Exception {
        mock = MockServer.start(INSTANT);
        String tools = "[{'function':{'name':'f','parameters':{'properties':{'city':{}}}}},{'function':{'name':'g'}}]";

        assertThat(post(CHAT, "{'messages':[%s],'tools':%s,'tool_choice':%s}".formatted(message, tools, choice))
                        .body())
                .contains(json(fragment));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/chat/completions | 'messages':[{'role':'user','content':'%s'}],'n':2       | 'cached_tokens':1024
            /v1/completions      | 'prompt':['short','%s']                                 | 'cached_tokens':1024
            /v1/responses        | 'instructions':'%s','input':'a'                         | 'cached_tokens':1024
            /v1/messages         | 'system':'%s','messages':['a'],'stream':true            | 'cache_read_input_tokens':1024
            """)
    void aPromptIsCachedOnlyUnderItsOwnSalt(String path, String fields, String hit) throws Exception {
        mock = MockServer.start(FAST);
        String call = "{" + fields.formatted(Words.text(1_100) + " %s") + ",'cache_salt':'%s'}";

        assertThat(post(path, call.formatted("one", "a")).body()).doesNotContain(json(hit));
        assertThat(post(path, call.formatted("two", "b")).body()).doesNotContain(json(hit));
        assertThat(post(path, call.formatted("two", "a")).body()).contains(json(hit));
    }

    @ParameterizedTest
    @CsvSource({"/v1/chat/completions", "/api/chat", "/v1/embeddings"})
    void aConversationHitsUpToItsFirstChange(String path) throws Exception {
        mock = MockServer.start(FAST);
        String call = "{'messages':[{'role':'user','content':'%1$s'},{'role':'%2$s','content':'%1$s'}]}";

        post(path, call.formatted(Words.text(1_100), "user"));
        post(path, call.formatted(Words.text(1_100), "assistant"));

        assertThat(mock.cacheLookups()).isEqualTo(new CacheLookups(2 * 2_208, 1_024));
    }

    @ParameterizedTest
    @CsvSource({"true, True, 2200.0, 1024.0", "false, False, 0.0, 0.0"})
    void theMetricsDescribeTheCache(boolean caching, String label, String queries, String hits) throws Exception {
        mock = MockServer.start(FAST.withEngine(FAST_ENGINE.withKvTokens(4_096).withPrefixCaching(caching)));
        String call = "{'prompt':'" + Words.text(1_100) + "'}";
        post("/v1/completions", call);

        assertThat(post("/v1/completions", call).body().contains("cached_tokens"))
                .isEqualTo(caching);
        assertThat(send(request("/metrics")).body().lines())
                .contains(
                        json("vllm:cache_config_info{block_size='512',enable_prefix_caching='" + label
                                + "',engine='0',kv_cache_size_tokens='4096',num_gpu_blocks='8'} 1.0"),
                        json("vllm:prefix_cache_queries_total{engine='0',model_name='llama-3-8b'} " + queries),
                        json("vllm:prefix_cache_hits_total{engine='0',model_name='llama-3-8b'} " + hits));
    }

    @Test
    void theKeyGuardsAllButHealthAndMetrics() throws Exception {
        mock = MockServer.start(INSTANT.withApiKey("secret"));

        assertThat(post(CHAT, "{'messages':['a']}").statusCode()).isEqualTo(401);
        assertThat(send(request("/v1/models").header("Authorization", "Bearer secret"))
                        .statusCode())
                .isEqualTo(200);
        assertThat(send(request("/health")).statusCode()).isEqualTo(200);
    }

    @Test
    void aQueuedStreamHasItsHeadersAndShowsInTheMetrics() throws Exception {
        mock = MockServer.start(MockSettings.defaults().withEngine(EngineSettings.DEFAULT.withMaxSequences(1)));
        try (Socket first = openLongCall(true);
                Socket second = openLongCall(true)) {
            assertThat(List.of(statusLine(first), statusLine(second))).containsOnly("HTTP/1.1 200 OK");
            await().until(() -> mock.waiting() == 1 && mock.promptTokens() > 0);

            assertThat(send(request("/metrics")).body())
                    .contains("vllm:num_requests_running{engine=\"0\",model_name=\"llama-3-8b\"} 1.0\n")
                    .contains("vllm:num_requests_waiting{engine=\"0\",model_name=\"llama-3-8b\"} 1.0\n")
                    .contains("vllm:prompt_tokens_total{engine=\"0\",model_name=\"llama-3-8b\"} 5.0\n");
        }
        await().until(() -> mock.aborted() == 2 && mock.running() + mock.waiting() == 0);
        assertThat(mock.maxConcurrent()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDisconnectAbortsAnUnstreamedCall(boolean engine) throws Exception {
        mock = MockServer.start(engine ? MockSettings.defaults() : INSTANT.withTokensPerSecond(100));
        Socket socket = openLongCall(false);
        await().until(() -> mock.running() == 1);

        socket.close();

        await().until(() -> mock.running() == 0);
        assertThat(mock.aborted()).isOne();
    }

    @Test
    void closingBreaksOpenStreams() throws Exception {
        mock = MockServer.start(MockSettings.defaults());
        var call = request(CHAT).POST(BodyPublishers.ofString(longCall(true)));
        try (var body = CLIENT.send(call.build(), BodyHandlers.ofInputStream()).body()) {
            mock.close();
            assertThatIOException().isThrownBy(body::readAllBytes);
        }
    }

    @Test
    void closingFreesThePort() {
        mock = MockServer.start(INSTANT);
        int port = mock.port();
        for (int restart = 0; restart < 20; restart++) {
            mock.close();
            mock = MockServer.start(INSTANT.withPort(port));
        }
        assertThat(mock.port()).isEqualTo(port);
    }

    private List<Integer> streamedUsage(String call) throws Exception {
        String body = post(CHAT, call).body();
        assertThat(body).endsWith("data: [DONE]\n\n");
        return body.lines()
                .filter(line -> line.startsWith("data: {"))
                .map(line -> Json.readObject(line.substring(6).getBytes(UTF_8)).at("/usage/completion_tokens"))
                .filter(JsonNode::isNumber)
                .map(JsonNode::intValue)
                .toList();
    }

    private static String longCall(boolean stream) {
        return json("{'messages':['a'],'max_tokens':100000,'stream':" + stream + "}");
    }

    private Socket openLongCall(boolean stream) throws IOException {
        String body = longCall(stream);
        String head = "POST " + CHAT + " HTTP/1.1\r\nHost: mock\r\nContent-Length: " + body.length() + "\r\n\r\n";
        var socket = new Socket(mock.url().getHost(), mock.port());
        socket.setSoTimeout(20_000);
        socket.getOutputStream().write((head + body).getBytes(UTF_8));
        return socket;
    }

    private static String statusLine(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }

    private HttpResponse<String> post(String path, String body) throws Exception {
        return send(request(path).POST(BodyPublishers.ofString(json(body))));
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(mock.url().resolve(path));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return CLIENT.send(request.build(), BodyHandlers.ofString());
    }

    private static String json(String singleQuoted) {
        return singleQuoted.replace('\'', '"');
    }
}
