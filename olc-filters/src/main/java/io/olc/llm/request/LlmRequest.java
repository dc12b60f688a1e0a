package io.olc.llm.request;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.olc.llm.Api;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** An inference request as its backend will read it. Made by {@link Api#read}. */
public final class LlmRequest {
    /** The {@link #outputCap} of a call that states none, only one that most backends ignore, or one of zero or less. */
    public static final long NO_CAP = -1;

    /** The most that {@link #outputCap} times {@link #choices} can be. */
    public static final long MAX_OUTPUT_TOKENS = 1_000_000_000_000L;

    /** Where {@link #choices} saturates. */
    public static final long MAX_CHOICES = 1_000_000;

    /** A body with objects and arrays nested deeper is refused. */
    public static final int MAX_DEPTH = 128;

    /** A body with a longer key is refused. */
    public static final int MAX_KEY_BYTES = 4096;

    /** A body with a longer number is refused. */
    public static final int MAX_NUMBER_DIGITS = 100;

    /** A longer model name, cache salt or response id is refused. */
    public static final int MAX_MODEL_BYTES = 512;

    /** A longer value at a JSON pointer that was asked for is refused. */
    public static final int MAX_TAG_BYTES = 4096;

    /** A body with more media that are named by a {@code uuid} is refused. */
    public static final int MAX_MEDIA_IDS = 4096;

    /** What a chat template adds around each message, besides its role. */
    public static final int TOKENS_PER_MESSAGE = 4;

    /** What a chat template adds to open the answer. */
    public static final int TOKENS_PER_CONVERSATION = 3;

    /** The allowance for an image, an attached file or a prompt given as embeddings, whatever its size. */
    public static final int TOKENS_PER_IMAGE = 1024;

    /** The allowance for an audio clip, whatever its length. */
    public static final int TOKENS_PER_AUDIO = 1024;

    /** The allowance for a video, whatever its length. */
    public static final int TOKENS_PER_VIDEO = 4096;

    /** @param switchedOn the flags that are true, and the guarded fields that have a value */
    record Settings(
            Map<RequestField, String> names,
            Set<RequestField> present,
            Set<RequestField> switchedOn,
            boolean stream,
            boolean hidesReasoning,
            long choicesPerPrompt,
            long cap) {}

    /** @param seconds as guessed from the file, once all of that has come */
    record Upload(String contentType, LongSupplier seconds, boolean whole) {}

    private final Api api;
    private final Settings settings;
    private final PromptSize prompt;
    private final Map<String, String> values;
    private final @Nullable Upload upload;
    private @Nullable RequestBody editor;

    LlmRequest(
            Api api,
            Settings settings,
            PromptSize prompt,
            Map<String, String> values,
            RequestBody editor,
            @Nullable Upload upload) {
        this.upload = upload;
        this.api = api;
        this.settings = settings;
        this.prompt = prompt;
        this.values = values;
        this.editor = editor;
    }

    public Api api() {
        return api;
    }

    /** Null if missing, null or empty. */
    public @Nullable String model() {
        String model = settings.names.get(RequestField.MODEL);
        return model != null ? model : settings.names.get(RequestField.NAME);
    }

    /** SGLang's {@code lora_path}, which picks a fine-tuned model whatever {@code model} says. */
    public @Nullable String adapter() {
        return settings.names.get(RequestField.LORA_PATH);
    }

    public @Nullable String cacheSalt() {
        return settings.names.get(RequestField.CACHE_SALT);
    }

    public @Nullable String previousResponseId() {
        return settings.names.get(RequestField.PREVIOUS_RESPONSE_ID);
    }

    /** Whether the backend may write for a long time and send nothing. */
    public boolean hidesReasoning() {
        return settings.hidesReasoning;
    }

    /** Whether the backend may hold output back for a while, as it does a tool's arguments. */
    public boolean mayHoldOutputBack() {
        return prompt.hasTools() || sets(RequestField.STREAM_INTERVAL);
    }

    /** Whether it is a completion with no {@code max_tokens}, not even a null, which asks for no limit. */
    public boolean leavesCompletionCapOut() {
        return api == Api.COMPLETIONS && !settings.present.contains(RequestField.MAX_TOKENS) && settings.cap == NO_CAP;
    }

    /** Why a tenant may not send this to a pool that allows these fields; null if it may. */
    public @Nullable Refusal refusalForTenants(Set<String> allowFields) {
        for (RequestField field : settings.switchedOn) {
            if (field.isRefusedFromTenants() && !allowFields.contains(field.key)) {
                return Refusal.of(ErrorCode.INVALID_REQUEST, field.refusal());
            }
        }
        return null;
    }

    /** Whether the caller's {@code encoding_format} leaves out the header in which vLLM gives a binary answer's usage. */
    public boolean refusesUsageHeader() {
        return "bytes_only".equals(settings.names.get(RequestField.ENCODING_FORMAT));
    }

    public boolean stream() {
        return settings.stream;
    }

    /** Whether the backend is asked to go on working after its answer, and whether or not the client stays. */
    public boolean background() {
        return api == Api.RESPONSES && sets(RequestField.BACKGROUND);
    }

    /** How many answers are generated: prompts times {@code n}. At least 1. */
    public long choices() {
        return Math.min(MAX_CHOICES, prompt.prompts() * choicesPerPrompt());
    }

    /**
     * The most output tokens of each choice, or {@link #NO_CAP}; 0 for an API that generates nothing. Backends disagree
     * on which cap field wins, so this is the largest stated.
     */
    public long outputCap() {
        return Math.min(settings.cap, MAX_OUTPUT_TOKENS / choices());
    }

    /** The size in UTF-8 of the text that feeds the prompt, however the JSON spells it. Media are not text. */
    public long textBytes() {
        return prompt.textBytes();
    }

    /** Input tokens that do not depend on the tokenizer: token ids, chat templates' markers, allowances for media. */
    public long fixedTokens() {
        return prompt.fixedTokens();
    }

    /** The string, number or boolean at one of the pointers given to {@link Api#read}. */
    public @Nullable String valueAt(String pointer) {
        return values.get(pointer);
    }

    /** The body to send on. Each call returns a new buffer. */
    public ByteBuf forBackend(Forwarding forwarding) {
        return editor().edit(this, forwarding);
    }

    /** That of {@link #forBackend}. */
    public CharSequence contentType() {
        return upload == null ? HttpHeaderValues.APPLICATION_JSON : upload.contentType;
    }

    /** A guess at the length of an uploaded recording; 0 if there is none. */
    public long audioSeconds() {
        return upload == null ? 0 : upload.seconds.getAsLong();
    }

    /** Whether this is only the start of an upload, whose rest may have more fields. */
    public boolean unfinished() {
        return upload != null && !upload.whole;
    }

    /** The caller's own bytes. */
    public byte[] body() {
        return editor().body();
    }

    /** Whether running it twice has no effect but its cost. A response may be stored, and may run the server's tools. */
    public boolean isRepeatable() {
        // Such fields can reach other servers, or change what this one holds.
        return api != Api.RESPONSES && !unfinished() && refusalForTenants(Set.of()) == null;
    }

    /** Lets go of the bytes, which a long stream would otherwise hold to its end. What was read from them stays. */
    public void dropBody() {
        editor = null;
    }

    private RequestBody editor() {
        return Objects.requireNonNull(editor, "the body was dropped");
    }

    boolean sets(RequestField field) {
        return settings.switchedOn.contains(field);
    }

    /** Whether each event of the answer will say what the call has used so far. */
    public boolean getsRunningUsage(Forwarding forwarding) {
        return streamsChoices() && forwarding.usage() == Forwarding.UsageAsked.RUNNING;
    }

    public boolean getsFinalUsageUnasked(Forwarding forwarding) {
        return streamsChoices()
                && forwarding.usage() != Forwarding.UsageAsked.NONE
                && !sets(RequestField.INCLUDE_USAGE);
    }

    public boolean getsRunningUsageUnasked(Forwarding forwarding) {
        return getsRunningUsage(forwarding)
                && !(sets(RequestField.INCLUDE_USAGE) && sets(RequestField.CONTINUOUS_USAGE_STATS));
    }

    private boolean streamsChoices() {
        return api.hasChoices() && settings.stream;
    }

    public long choicesPerPrompt() {
        return Math.min(MAX_CHOICES, settings.choicesPerPrompt);
    }

    public PromptSize prompt() {
        return prompt;
    }
}
