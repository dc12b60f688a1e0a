# For promtool test rules. Each case lists all that is firing, so the series that must stay quiet are checked too.
rule_files: [../../../../config/prometheus/alerts.yaml]
tests:
  - name: a fleet is down only when its last replica is
    interval: 1m
    input_series:
      - {series: 'olc_config_valid{job="gone", instance="a"}', values: 1x5 stale}
      - {series: 'olc_config_valid{job="rolled", instance="a"}', values: 1x5 stale}
      - {series: 'olc_config_valid{job="rolled", instance="b"}', values: _x5 1x20}
    promql_expr_test:
      - expr: group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OlcGatewayDown", job="gone"}', value: 1}

  - name: files differ for longer than a rollout takes
    interval: 1m
    input_series:
      - {series: 'olc_config_info{job="stuck", hash="1"}', values: 1x20}
      - {series: 'olc_config_info{job="stuck", hash="2"}', values: 1x20}
      - {series: 'olc_config_info{job="rolled", hash="1"}', values: 1x5 stale}
      - {series: 'olc_config_info{job="rolled", hash="2"}', values: 1x20}
    promql_expr_test:
      - expr: group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="OlcConfigDiffers", job="stuck"}', value: 1}

  - name: a replica's own faults
    interval: 1m
    input_series:
      - {series: 'olc_config_valid{instance="a"}', values: 0x10}
      - {series: 'olc_keys_file_valid{instance="a"}', values: 0x10}
      - {series: 'olc_tenants_full{instance="a"}', values: 1x10}
      - {series: 'olc_jwks_failing{instance="a"}', values: 1x10}
      - {series: 'olc_usage_log_failing{instance="a"}', values: 1x10}
      - {series: 'olc_redis_misconfigured{instance="a"}', values: 1x10}
      - {series: 'olc_state_failing{instance="a"}', values: 1x10}
      - {series: 'olc_usage_records_dropped_total{instance="a"}', values: 0x5 7x5}
      - {series: 'olc_counter_overflows_total{instance="a"}', values: 0+1x10}
      - {series: 'olc_counter_overflows_total{instance="long-ago"}', values: 9x10}
      - {series: 'olc_redis_degraded{instance="a"}', values: 0 1 0 1 0 1 0 1 0 1 0}
      - {series: 'olc_redis_degraded{instance="blip"}', values: 0x7 1 0 0}
    promql_expr_test:
      - expr: group by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OlcConfigInvalid", instance="a"}', value: 1}
          - {labels: '{alertname="OlcKeysFileInvalid", instance="a"}', value: 1}
          - {labels: '{alertname="OlcIssuerKeysFailing", instance="a"}', value: 1}
          - {labels: '{alertname="OlcRedisMisconfigured", instance="a"}', value: 1}
          - {labels: '{alertname="OlcStateFailing", instance="a"}', value: 1}
          - {labels: '{alertname="OlcUsageLogFailing", instance="a"}', value: 1}
          - {labels: '{alertname="OlcUsageRecordsDropped", instance="a"}', value: 1}
          - {labels: '{alertname="OlcTenantsFull", instance="a"}', value: 1}
          - {labels: '{alertname="OlcCountersOverflow", instance="a"}', value: 1}
          - {labels: '{alertname="OlcRedisDegraded", instance="a"}', value: 1}

  - name: a gateway left in shadow or off, and a clock that jumps
    interval: 1m
    input_series:
      - {series: 'olc_mode_info{job="left", mode="shadow"}', values: 1x70}
      - {series: 'olc_mode_info{job="unplugged", mode="off"}', values: 1x70}
      - {series: 'olc_mode_info{job="tried", mode="shadow"}', values: 1x30 stale}
      - {series: 'olc_mode_info{job="tried", mode="enforce"}', values: _x30 1x40}
      - {series: 'olc_mode_info{job="steady", mode="enforce"}', values: 1x70}
      - {series: 'olc_clock_jumps_total{job="jumpy"}', values: 0x60 1x10}
      - {series: 'olc_clock_jumps_total{job="long-ago"}', values: 0x5 2x65}
    promql_expr_test:
      - expr: group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="OlcNotEnforcing", job="left"}', value: 1}
          - {labels: '{alertname="OlcNotEnforcing", job="unplugged"}', value: 1}
          - {labels: '{alertname="OlcClockJumped", job="jumpy"}', value: 1}

  - name: a Redis that is full, evicts or has lost writes
    interval: 1m
    input_series:
      - {series: 'olc_redis_losses_total{job="emptied", instance="a"}', values: 0x60 3x10}
      - {series: 'olc_redis_losses_total{job="emptied", instance="b"}', values: 0x70}
      - {series: 'olc_redis_losses_total{job="long-ago"}', values: 0x2 3x68}
      - {series: 'olc_redis_evicted_keys_total{job="evicting"}', values: 0x65 40x5}
      - {series: 'olc_redis_evicted_keys_total{job="long-ago"}', values: 0x2 40x68}
      - {series: 'olc_redis_memory_used_ratio{job="full"}', values: 0.95x70}
      - {series: 'olc_redis_memory_used_ratio{job="roomy"}', values: 0.8x70}
      - {series: 'olc_redis_may_evict_quotas{job="allkeys"}', values: 1x70}
      - {series: 'olc_redis_may_evict_quotas{job="volatile"}', values: 0x70}
    promql_expr_test:
      - expr: group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="OlcRedisLostData", job="emptied"}', value: 1}
          - {labels: '{alertname="OlcRedisEvicting", job="evicting"}', value: 1}
          - {labels: '{alertname="OlcRedisFull", job="full"}', value: 1}
          - {labels: '{alertname="OlcRedisMayEvictQuotas", job="allkeys"}', value: 1}

  - name: endpoints, of which one never had signals
    interval: 1m
    input_series:
      - {series: 'olc_endpoint_up{pool="half", endpoint="a"}', values: 0x20}
      - {series: 'olc_endpoint_up{pool="half", endpoint="b"}', values: 1x20}
      - {series: 'olc_endpoint_up{pool="dead", endpoint="c"}', values: 0x20}
      - {series: 'olc_endpoint_signals_stale{pool="dead", endpoint="c"}', values: 0 1x20}
      - {series: 'olc_endpoint_signals_stale{pool="half", endpoint="b"}', values: 0 1x20}
      - {series: 'olc_pool_demand{pool="dead"}', values: 0x20}
      - {series: 'olc_pool_demand{pool="empty"}', values: 0.5x20}
      - {series: 'olc_pool_demand{pool="scaled-to-zero"}', values: 0x20}
      - {series: 'olc_queued{pool="scaled-to-zero", priority="batch"}', values: 0x20}
      - {series: 'olc_pool_demand{pool="ollama"}', values: 1x20}
      - {series: 'olc_endpoint_up{pool="ollama", endpoint="d"}', values: 1x20}
      - {series: 'olc_endpoint_signals_stale{pool="ollama", endpoint="d"}', values: 1x20}
    promql_expr_test:
      - expr: group by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="OlcEndpointDown", pool="half"}', value: 1}
          - {labels: '{alertname="OlcSignalsStale", pool="half"}', value: 1}
          - {labels: '{alertname="OlcEndpointDown", pool="dead"}', value: 1}
          - {labels: '{alertname="OlcPoolDown", pool="dead"}', value: 1}
          - {labels: '{alertname="OlcPoolDown", pool="empty"}', value: 1}

  - name: shedding, which a shadow rule and a rate limit are not
    interval: 1m
    input_series:
      - {series: 'olc_requests_total{job="full"}', values: 0+100x20}
      - {series: 'olc_refusals_total{job="full", code="overloaded", shadow="false"}', values: 0+10x20}
      - {series: 'olc_requests_total{job="fine"}', values: 0+100x20}
      - {series: 'olc_refusals_total{job="fine", code="overloaded", shadow="true"}', values: 0+50x20}
      - {series: 'olc_refusals_total{job="fine", code="rate_limit_exceeded", shadow="false"}', values: 0+50x20}
    promql_expr_test:
      - expr: group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="OlcShedding", job="full"}', value: 1}

  - name: failures, which refusals do not dilute and a stray one is not
    interval: 1m
    input_series:
      - {series: 'olc_requests_total{model="bad", outcome="failed"}', values: 0+10x20}
      - {series: 'olc_requests_total{model="bad", outcome="completed"}', values: 0+90x20}
      - {series: 'olc_requests_total{model="bad", outcome="refused"}', values: 0+9000x20}
      - {series: 'olc_requests_total{model="quiet", outcome="failed"}', values: 0 0 1 1 2 2 3 3 4 4 5}
    promql_expr_test:
      - expr: group by (alertname, model) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OlcBackendFailures", model="bad"}', value: 1}

  - name: first tokens
    interval: 1m
    input_series:
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="slow", le="10.0"}', values: 0+80x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="slow", le="30.0"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="slow", le="+Inf"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="fast", le="10.0"}', values: 0+95x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="fast", le="30.0"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="fast", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: group by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="OlcSlowFirstToken", pool="slow"}', value: 1}

  - name: waits for a turn, which neither raise an alert nor hide one
    interval: 1m
    input_series:
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="true", le="10.0"}', values: 0+0x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="true", le="30.0"}', values: 0+10x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="true", le="+Inf"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="false", le="10.0"}', values: 0+95x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="false", le="30.0"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="agents", waited_for_turn="false", le="+Inf"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="true", le="10.0"}', values: 0+0x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="true", le="30.0"}', values: 0+10x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="true", le="+Inf"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="false", le="10.0"}', values: 0+80x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="false", le="30.0"}', values: 0+100x20}
      - {series: 'olc_time_to_first_token_seconds_bucket{pool="chat-beside-agents", waited_for_turn="false", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: group by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="OlcSlowFirstToken", pool="chat-beside-agents"}', value: 1}

  - name: a quota is nearly spent, and a notice is given up
    interval: 1m
    input_series:
      - {series: 'olc_quota_used_ratio{job="a", instance="1", rule="budget", tenant="ads"}', values: 0.5x5 0.93x5}
      - {series: 'olc_quota_used_ratio{job="a", instance="2", rule="budget", tenant="ads"}', values: 0.5x5 0.92x5}
      - {series: 'olc_quota_used_ratio{job="a", instance="1", rule="budget", tenant="search"}', values: 0.85x10}
      - {series: 'olc_quota_used_ratio{job="a", instance="1", rule="budget", tenant="granted"}', values: 1x5 0.5x5}
      - {series: 'olc_notices_total{job="a", result="dropped"}', values: 0x5 1x5}
      - {series: 'olc_notices_total{job="retried", result="failed"}', values: 0+1x10}
      - {series: 'olc_notices_total{job="retried", result="dropped"}', values: 0x10}
    promql_expr_test:
      - expr: count by (alertname, job, tenant) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OlcQuotaNearlySpent", job="a", tenant="ads"}', value: 1}
          - {labels: '{alertname="OlcNoticesDropped", job="a"}', value: 1}
