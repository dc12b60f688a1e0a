package io.olc.llm.answer;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import io.olc.llm.Splices;
import io.olc.llm.dialect.OpenAiDialect;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What the client gets in place of the backend's bytes: no usage that it did not ask for, and ids that name their owner. */
final class AnswerEdits {
    private final boolean removesFinalUsage;
    private final boolean removesRunningUsage;
    private final @Nullable UnaryOperator<String> idSuffix;
    private final Splices splices = new Splices();

    AnswerEdits(LlmRequest request, Forwarding forwarding) {
        Forwarding.Tenancy tenant = forwarding.tenant();
        removesFinalUsage = request.getsFinalUsageUnasked(forwarding);
        removesRunningUsage = request.getsRunningUsageUnasked(forwarding);
        idSuffix = tenant != null && request.api() == Api.RESPONSES ? tenant.idSuffix() : null;
    }

    boolean marksIds() {
        return idSuffix != null;
    }

    void foundId(String id, long closingQuote) {
        if (idSuffix != null && !id.isEmpty()) {
            splices.replace(closingQuote, closingQuote, idSuffix.apply(id));
        }
    }

    /** @param sent how much of the body the client has, which can no longer be taken out */
    void endEvent(JsonSkimmer event, long from, long to, long sent) {
        if (OpenAiDialect.isOnlyUsage(event.values())) {
            if (removesFinalUsage && from >= sent) {
                splices.replace(from, to, "");
            }
        } else if (removesRunningUsage && event.usageFrom() >= sent) {
            splices.replace(event.usageFrom(), event.usageTo(), "");
        }
    }

    ByteBuf applyTo(ByteBuf piece, long position) {
        return splices.applyTo(piece, position);
    }
}
