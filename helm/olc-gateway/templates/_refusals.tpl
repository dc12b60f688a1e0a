{{/* Stops values that would install, and then count wrongly or not do what they say. */}}
{{- define "olc.refusals" -}}
{{- $file := .Values.config }}
{{- if not (or $file.pools $file.routes) }}
  {{- fail "config needs pools or routes, such as: config: {pools: {llama: {endpoints: [http://vllm:8000]}}}" }}
{{- end }}
{{- if or $file.listen ($file.admin).listen (get $file "state-dir") }}
  {{- fail "The chart sets listen, admin.listen and state-dir. Remove them from config, and see service.port and persistence." }}
{{- end }}

{{- if and .Values.redis.bundled ($file.redis).url }}
  {{- fail "config.redis.url names another Redis than the bundled one. Set redis.bundled to false." }}
{{- end }}
{{- if and (not .Values.redis.bundled) (hasKey $file "redis") (not ($file.redis).url) }}
  {{- fail "config.redis needs a url, unless redis.bundled is true." }}
{{- end }}
{{- if and .Values.redis.bundled (not .Values.redis.persistence.enabled) }}
  {{- fail "The bundled Redis would lose quotas and usage totals with its pod. Leave redis.persistence.enabled on, or set config.redis.url." }}
{{- end }}

{{- with include "olc.whyOnePod" . }}
  {{- if $.Values.autoscaling.enabled }}
    {{- fail (printf "autoscaling runs several pods. %s, or turn autoscaling off." .) }}
  {{- else if include "olc.severalReplicas" $ }}
    {{- fail (printf "replicaCount is %d. %s, or set replicaCount to 1." (int $.Values.replicaCount) .) }}
  {{- else if and $.Values.strategy (ne (toString $.Values.strategy.type) "Recreate") }}
    {{- fail (printf "A rolling update runs the new pod while the old one drains. %s, or leave strategy out." .) }}
  {{- end }}
{{- end }}

{{- /* In the file one value stands for a list of one, and words are in any letter case. */}}
{{- if not .Values.persistence.enabled }}
  {{- range $rule := kindIs "slice" $file.rules | ternary $file.rules (list $file.rules) | compact }}
    {{- $shared := and (include "olc.hasRedis" $) (eq ($rule.scope | default "cluster" | toString | lower) "cluster") }}
    {{- range kindIs "slice" $rule.limits | ternary $rule.limits (list $rule.limits) | compact }}
      {{- if and .reset (not $shared) }}
        {{- fail (printf "Rule %q keeps a quota in state-dir, which is lost with the pod. Set persistence.enabled, or count it in Redis with scope: cluster." (toString $rule.name)) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if .Values.persistence.existingClaim }}
    {{- fail "persistence.existingClaim needs persistence.enabled." }}
  {{- end }}
{{- end }}

{{- $log := get $file "usage-log" | default "off" | toString | lower }}
{{- if not (or (has $log (list "stdout" "off")) (and .Values.persistence.enabled (hasPrefix "/var/lib/olc/" $log))) }}
  {{- fail "config.usage-log names a file that is lost with the pod. Use stdout, or persistence.enabled and a path in /var/lib/olc/." }}
{{- end }}
{{- if not (.Values.resources.limits).memory }}
  {{- fail "resources.limits.memory is needed: without it the heap is sized by the node's memory." }}
{{- end }}
{{- with .Values.autoscaling }}
  {{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." }}
  {{- end }}
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.serviceMonitor.enabled (not .Values.networkPolicy.adminFrom) }}
  {{- fail "The NetworkPolicy would keep Prometheus out. Name it in networkPolicy.adminFrom." }}
{{- end }}
{{- end }}
