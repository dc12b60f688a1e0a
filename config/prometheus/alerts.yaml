# What to do for each alert: docs/monitoring.md. A fleet is the replicas that share a `job` and a `namespace`.
groups:
  - name: olc-gateway
    rules:
      # Finds the fleet by its own metric, so it needs no job name and notices targets that left discovery.
      - alert: OlcGatewayDown
        expr: |
          group by (namespace, job) (last_over_time(olc_config_valid[6h]))
          unless group by (namespace, job) (olc_config_valid)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} answers Prometheus."
          description: Read the replicas' logs. A bad file or a damaged state-dir stops one from starting.

      - alert: OlcConfigInvalid
        expr: olc_config_valid == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} rejected its file, and keeps the last good one."
          description: Run olc check on the file. A replica that restarts now will not start.

      - alert: OlcKeysFileInvalid
        expr: olc_keys_file_valid == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read all of its keys file."
          description: Run olc check on the main file. While the keys file is missing, no key can be revoked.

      - alert: OlcIssuerKeysFailing
        expr: olc_jwks_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot fetch the token issuer's keys."
          description: It keeps the keys that it has, so tokens signed with a new one are refused.

      - alert: OlcConfigDiffers
        expr: count by (namespace, job) (group by (namespace, job, hash) (olc_config_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The replicas of {{ $labels.job }} enforce {{ $value }} different files."
          description: Compare olc_config_info between them, and look for a stuck rollout or volume.

      # An average, so that a link which keeps dropping fires too.
      - alert: OlcRedisDegraded
        expr: avg_over_time(olc_redis_degraded[5m]) > 0.2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} decides limits without Redis."
          description: The replica's log has the cause. Until Redis is back, redis.on-failure decides each call.

      - alert: OlcRedisMisconfigured
        expr: olc_redis_misconfigured == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Redis refuses the password, permissions or TLS settings of {{ $labels.instance }}."
          description: The replica's log names the cause. Mend it before anything restarts, since a new replica will not turn ready.

      - alert: OlcRedisLostData
        expr: sum by (namespace, job) (increase(olc_redis_losses_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The Redis of {{ $labels.job }} has lost writes."
          description: Replicas put back what they can. Run olc usage, which names the days that may still be short, and keep their usage logs.

      - alert: OlcRedisEvicting
        expr: sum by (namespace, job) (increase(olc_redis_evicted_keys_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The Redis of {{ $labels.job }} is full, and evicts keys."
          description: Give it more memory. Rates and sessions' history are being lost, and under an allkeys policy quotas and totals too.

      - alert: OlcRedisFull
        expr: max by (namespace, job) (olc_redis_memory_used_ratio) > 0.9
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The Redis of {{ $labels.job }} uses {{ $value | humanizePercentage }} of its memory."
          description: Give it more. When it is full it evicts keys or refuses writes.

      - alert: OlcRedisMayEvictQuotas
        expr: max by (namespace, job) (olc_redis_may_evict_quotas) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The Redis of {{ $labels.job }} would evict quotas and totals when full."
          description: Set maxmemory-policy to noeviction or volatile-lru.

      - alert: OlcNotEnforcing
        expr: group by (namespace, job, mode) (olc_mode_info) unless on (mode) olc_mode_info{mode="enforce"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has been in mode {{ $labels.mode }} for an hour, and enforces no limit."
          description: Set mode to enforce, or silence this alert until the trial ends.

      - alert: OlcClockJumped
        expr: increase(olc_clock_jumps_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }}, or of its Redis, has jumped."
          description: Calls count in the day and the period that the clock shows. Mend it within a day, and no quota is forgotten.

      - alert: OlcStateFailing
        expr: olc_state_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its state-dir."
          description: Mend the disk first. A restart now loses the spending since the last save.

      - alert: OlcUsageLogFailing
        expr: olc_usage_log_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its usage log."
          description: Mend the disk under usage-log, or the reader of standard output. A restart now loses the waiting records.

      - alert: OlcUsageRecordsDropped
        expr: increase(olc_usage_records_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is losing usage records."
          description: Mend the disk under usage-log, or the reader of standard output.

      - alert: OlcCountersOverflow
        expr: increase(olc_counter_overflows_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no room for more limit counters, so callers share one."
          description: Find the rule whose per tag has too many values, or give the gateway more heap.

      - alert: OlcTenantsFull
        expr: olc_tenants_full == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses tokens of new tenants, for want of memory."
          description: List the tenants in the file, or give the gateway more heap.

      # Not at 1, since a quota refuses calls before its last unit is gone.
      - alert: OlcQuotaNearlySpent
        expr: max by (namespace, job, rule, tenant) (olc_quota_used_ratio) >= 0.9
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.tenant \"Everyone together\" }} has used {{ $value | humanizePercentage }} of a quota of rule {{ $labels.rule }}."
          description: The status page shows what is left, and when it resets. olc grant tops it up.

      - alert: OlcNoticesDropped
        expr: sum by (namespace, job) (increase(olc_notices_total{result="dropped"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} gave up posting a quota's warning or end."
          description: Mend the hook of notify. The log has the text of each notice that was dropped.

      - alert: OlcPoolDown
        # A pool with no endpoint may be scaled to zero, so it is down only while calls want it.
        expr: max by (namespace, job, pool) (olc_endpoint_up or 0 * (olc_pool_demand > 0)) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Pool {{ $labels.pool }} has no healthy endpoint."
          description: Look at the model servers, then at the network between them and the gateway.

      - alert: OlcEndpointDown
        expr: min by (namespace, job, pool, endpoint) (olc_endpoint_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} is ejected from pool {{ $labels.pool }}."
          description: The gateway's log says why. The endpoint returns by itself once its health check passes.

      # Only endpoints that have given signals: some servers have no metrics page at all.
      - alert: OlcSignalsStale
        expr: |
          group by (namespace, job, pool, endpoint) (
            olc_endpoint_signals_stale == 1
            and min_over_time(olc_endpoint_signals_stale[6h]) == 0
            and olc_endpoint_up == 1
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} in pool {{ $labels.pool }} no longer reports its load."
          description: Fetch its /metrics with the pool's api-key. Rules cannot act on a load that is unknown.

      - alert: OlcShedding
        expr: |
          sum by (namespace, job) (rate(olc_refusals_total{code="overloaded", shadow="false"}[5m]))
          / sum by (namespace, job) (rate(olc_requests_total[5m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} refuses {{ $value | humanizePercentage }} of calls as overloaded."
          description: See whose calls are shed. Add capacity, or limit the tenant whose traffic grew.

      # Only a warning, since a call that the backend rejects with a 4xx has failed too.
      - alert: OlcBackendFailures
        expr: |
          sum by (namespace, job, model) (rate(olc_requests_total{outcome="failed"}[5m]))
          / sum by (namespace, job, model) (rate(olc_requests_total{outcome!="refused"}[5m])) > 0.05
          and sum by (namespace, job, model) (increase(olc_requests_total{outcome="failed"}[5m])) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.model }} fail."
          description: The usage log has each failed call's endpoint, status and code.

      # A conversation that waits for its turn is slow by design.
      - alert: OlcSlowFirstToken
        expr: |
          histogram_quantile(0.9, sum by (namespace, job, pool, le) (
            rate(olc_time_to_first_token_seconds_bucket{waited_for_turn!="true"}[5m])
          )) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of pool {{ $labels.pool }}'s calls wait over {{ $value | humanizeDuration }} for output."
          description: If the queue wait is as long, the pool lacks capacity. Otherwise the backends are slow.
