package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ScriptOutputType;
import io.olc.testing.RedisServer;
import io.olc.testing.TestRedis;
import java.util.ArrayList;
import java.util.List;

/** A quota as Redis itself has it, read by the documented format. */
record StoredQuota(long spent, long reserved) {
    private static final String UNPACK = "return {struct.unpack('>dd', redis.call('GET', KEYS[1]))}";

    /** The rule must have exactly one quota counter. */
    static StoredQuota of(TestRedis redis, String rule) {
        List<StoredQuota> found = new ArrayList<>();
        for (RedisServer master : redis.masters()) {
            for (String key : master.commands().keys("olc:1:*:quota:*:" + rule + ":*")) {
                List<Long> numbers = master.commands().eval(UNPACK, ScriptOutputType.MULTI, key);
                found.add(new StoredQuota(numbers.get(0), numbers.get(1)));
            }
        }
        assertThat(found).as("quotas of %s", rule).hasSize(1);
        return found.get(0);
    }

    long used() {
        return spent + reserved;
    }
}
