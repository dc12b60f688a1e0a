package io.olc.notify;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.olc.decision.Snapshot;
import io.olc.decision.Verdict;
import io.olc.limit.Counter;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads the quotas that calls have touched, away from the calls' path, for {@code olc_quota_used_ratio} and the notices. */
public final class QuotaUse {
    /** One that finds no place is read after its next call. */
    private static final int MAX_FINER_ACCOUNTS = 20_000;

    /** Other replicas' calls, grants and resets reach the metric within so many ticks. */
    private static final int TICKS_BETWEEN_REFRESHES = 15;

    private static final int ACCOUNTS_READ_AT_ONCE = 64;

    private record Labels(String rule, String tenant) {}

    /** The account that has used most of a quota, among those that share their labels. */
    private record Fullest(Account account, double ratio) {}

    /** Each with the quota, if any, that has refused a call until its period ends. */
    private final Map<Account, Optional<Refusal.Overrun>> touched = new ConcurrentHashMap<>();

    private final Map<Labels, Fullest> shown = new ConcurrentHashMap<>();
    private final Supplier<Snapshot> config;
    private final LimitStore store;
    private final Notices notices;
    private final UnaryOperator<String> tenantLabel;
    private final MultiGauge ratios;
    private long ticks;

    public QuotaUse(
            Supplier<Snapshot> config,
            LimitStore store,
            Notices notices,
            UnaryOperator<String> tenantLabel,
            MeterRegistry registry) {
        this.config = config;
        this.store = store;
        this.notices = notices;
        this.tenantLabel = tenantLabel;
        this.ratios = MultiGauge.builder("olc.quota.used.ratio")
                .description("How much is spent of the rule's fullest quota")
                .register(registry);
    }

    /** For a call whose limits are settled. Never blocks. */
    public void touched(Verdict verdict, @Nullable Refusal refusal) {
        for (Rule rule : verdict.rules()) {
            if (!rule.hasQuota() || rule.shadow()) {
                continue;
            }
            Account account = Account.of(rule, verdict.tags());
            boolean wanted = rule.warns() || verdict.facts().snapshot().config().notifyUrl() != null;
            if (account.finerThanTenant() && (!wanted || account.oversized() || touched.size() >= MAX_FINER_ACCOUNTS)) {
                continue;
            }
            if (refusal != null
                    && refusal.code() == ErrorCode.INSUFFICIENT_QUOTA
                    && rule.name().equals(refusal.rule())) {
                touched.put(account, Optional.ofNullable(refusal.overrun()));
            } else if (!touched.containsKey(account)) {
                touched.putIfAbsent(account, Optional.empty());
            }
        }
    }

    /** Call it each second. It blocks. */
    public synchronized void tick() {
        Set<Labels> before = Set.copyOf(shown.keySet());
        if (++ticks % TICKS_BETWEEN_REFRESHES == 0) {
            shown.values().forEach(fullest -> touched.putIfAbsent(fullest.account, Optional.empty()));
        }
        List<Account> accounts = List.copyOf(touched.keySet());
        for (int from = 0; from < accounts.size(); from += ACCOUNTS_READ_AT_ONCE) {
            read(accounts.subList(from, Math.min(accounts.size(), from + ACCOUNTS_READ_AT_ONCE)));
        }
        if (!shown.keySet().equals(before)) {
            ratios.register(shown.keySet().stream().map(this::row).toList());
        }
    }

    private MultiGauge.Row<?> row(Labels labels) {
        return MultiGauge.Row.of(
                io.micrometer.core.instrument.Tags.of("rule", labels.rule, "tenant", labels.tenant),
                () -> Optional.ofNullable(shown.get(labels)).map(Fullest::ratio).orElse(0.0));
    }

    private void read(List<Account> accounts) {
        Snapshot snapshot = config.get();
        // Taken off first, so that a call which ends meanwhile has it read again.
        List<Optional<Refusal.Overrun>> overruns =
                accounts.stream().map(touched::remove).toList();
        List<List<Counter>> quotas = accounts.stream()
                .map(account -> account.quotas(snapshot.rules()))
                .toList();
        Iterator<Reading> readings = store.peek(
                        quotas.stream().flatMap(List::stream).toList(), Tokens.NONE)
                .join()
                .iterator();
        for (int i = 0; i < accounts.size(); i++) {
            double ratio = -1;
            for (Counter quota : quotas.get(i)) {
                Reading reading = readings.next();
                ratio = Math.max(ratio, reading.spentRatio());
                boolean refusing = overruns.get(i)
                        .filter(it -> it.unit() == quota.limit().unit()
                                && it.limit() == quota.limit().capacity())
                        .isPresent();
                notices.consider(accounts.get(i), quota, reading, refusing);
            }
            show(accounts.get(i), ratio);
        }
    }

    /** @param ratio negative if the account has no quota any more */
    private void show(Account account, double ratio) {
        String tenant = account.tenant().isEmpty() ? "" : tenantLabel.apply(account.tenant());
        shown.compute(new Labels(account.rule(), tenant), (labels, old) -> {
            if (old != null && !old.account.equals(account) && old.ratio >= ratio) {
                return old;
            }
            return ratio < 0 ? null : new Fullest(account, ratio);
        });
    }
}
