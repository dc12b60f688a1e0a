package io.olc.pool.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.call.Call;
import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Usage;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.place.Reach;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StrandedCallsTest {
    private static final Reach<String> PATIENT = new Reach<>() {
        @Override
        public boolean includes(String endpoint) {
            return true;
        }

        @Override
        public boolean waits() {
            return true;
        }
    };

    private final TestPool pool = new TestPool(QueueConfig.DEFAULT);

    private TestPool.Call submit(long bodyBytes) {
        TestPool.Call call = pool.new Call(TestPool.job(true, bodyBytes, Affinity.NONE));
        call.ticket = pool.scheduler.submit(call.job, PATIENT, call);
        return call;
    }

    @ParameterizedTest
    @ValueSource(strings = {"leaves", "expires", "starts"})
    void bodiesAreBoundedAndACallGivesItsRoomBack(String how) {
        TestPool.Call large = submit(FairQueue.MAX_BYTES + 1);
        assertThat(large.refusal).isNull();
        assertThat(submit(1).refusal.code()).isEqualTo(ErrorCode.UNAVAILABLE);

        switch (how) {
            case "leaves" -> large.ticket.end(false, Usage.NONE);
            case "expires" -> pool.pass(10_000);
            default -> {
                pool.scheduler.setEndpoints(List.of("a"));
                pool.pass(50);
                assertThat(large.endpoint).isEqualTo("a");
                pool.scheduler.setEndpoints(List.of());
            }
        }

        assertThat(submit(1).refusal).isNull();
        assertThat(pool.scheduler.queued(Priority.STANDARD)).isOne();
    }
}
