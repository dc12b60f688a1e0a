package io.olc.llm.request;

import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.io.IOContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonFactoryBuilder;
import tools.jackson.core.sym.ByteQuadsCanonicalizer;

/**
 * Makes UTF-8 parsers that remember no keys. Jackson's table of keys would be shared by all tenants, and takes quadratic
 * time to fill with long ones. The stock factory can turn it off only by giving up byte offsets.
 */
final class BodyParsers extends JsonFactory {
    private static final long serialVersionUID = 1;

    private final transient ByteQuadsCanonicalizer noKeys;

    BodyParsers() {
        super(new JsonFactoryBuilder()
                .disable(Feature.CANONICALIZE_PROPERTY_NAMES)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(LlmRequest.MAX_DEPTH)
                        .maxNameLength(LlmRequest.MAX_KEY_BYTES)
                        .maxNumberLength(LlmRequest.MAX_NUMBER_DIGITS)
                        .build()));
        noKeys = ByteQuadsCanonicalizer.createRoot().makeChildOrPlaceholder(getFactoryFeatures());
    }

    @Override
    protected JsonParser _createParser(ObjectReadContext context, IOContext io, byte[] body, int offset, int length) {
        return new BodyParser(context, io, this, noKeys, body, offset, offset + length);
    }
}
