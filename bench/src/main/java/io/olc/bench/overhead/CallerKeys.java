package io.olc.bench.overhead;

import io.olc.bench.rig.Gateway;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Who sends a run's calls: each user of each tenant, in turn. */
record CallerKeys(int tenants, int usersEach) {
    static final CallerKeys ONE = new CallerKeys(1, 1);

    int count() {
        return tenants * usersEach;
    }

    /** As load.lua reads them. */
    String lines() {
        return IntStream.range(0, count())
                .mapToObj(i -> Gateway.authorization(i % tenants) + "\tuser-" + i + "\n")
                .collect(Collectors.joining());
    }
}
