package io.olc.replay;

import io.olc.decision.ClientAddress;
import io.olc.decision.RequestHead;
import io.olc.model.Tags;
import io.olc.usage.RecordedDecision;
import io.olc.usage.UsageRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request's head, as far as its record tells. */
record RecordedHead(UsageRecord record) implements RequestHead {
    @Override
    public String method() {
        return record.decision() != null
                ? record.decision().method()
                : record.tags().getOrDefault(Tags.METHOD, RecordedDecision.USUAL_METHOD);
    }

    @Override
    public String path() {
        return record.path();
    }

    @Override
    public @Nullable String header(String name) {
        return null;
    }

    @Override
    public List<String> headers(String name) {
        return List.of();
    }

    @Override
    public @Nullable String query(String name) {
        return null;
    }

    @Override
    public ClientAddress address() {
        return new ClientAddress(record.tags().get(Tags.IP), false);
    }

    @Override
    public @Nullable String assumedTag(String name) {
        return record.tags().get(name);
    }
}
