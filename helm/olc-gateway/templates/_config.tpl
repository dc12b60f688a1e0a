{{/* The gateway's file. */}}
{{- define "olc.config" -}}
{{- $file := deepCopy .Values.config }}
{{- /* Helm reads a bare off as false. */}}
{{- range list "mode" "usage-log" }}
  {{- if eq (toJson (get $file .)) "false" }}{{ $_ := set $file . "off" }}{{ end }}
{{- end }}
{{- $own := dict "listen" "0.0.0.0:8080" "admin" (dict "listen" "0.0.0.0:9090") "state-dir" "/var/lib/olc/state" }}
{{- if .Values.redis.bundled }}
  {{- $_ := set $own "redis" (dict "url" (printf "redis://:${OLC_REDIS_PASSWORD}@%s-redis:6379" (include "olc.name" .))) }}
{{- end }}
{{- if and (include "olc.hasRedis" .) (not ($file.redis).replicas) }}
  {{- $most := .Values.autoscaling.enabled | ternary .Values.autoscaling.maxReplicas .Values.replicaCount }}
  {{- $_ := set $own "redis" (set ($own.redis | default dict) "replicas" (max 1 $most)) }}
{{- end }}
{{- omit (mergeOverwrite $file $own) "aliases" | toYaml }}
{{- /* The first glob wins, and Helm forgets the order. By the alphabet, claude-* would hide claude-haiku-*. */}}
{{- with $file.aliases }}
  {{- $lines := dict }}
  {{- range $name, $alias := . }}
    {{- $_ := set $lines (printf "%04d%s" (sub 9999 (len $name)) $name) (printf "%s: %s" (toJson $name) (toJson $alias)) }}
  {{- end }}
aliases:
  {{- range $lines }}
  {{ . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Changes with what the gateway reads only when it starts, and so rolls the pods. */}}
{{- define "olc.restartChecksum" -}}
{{- $file := include "olc.config" . | fromYaml }}
{{- $open := not (or $file.tenants (get $file "keys-file") $file.jwt) }}
{{- list (pick $file "drain") (omit ($file.redis | default dict) "replicas") (empty $file.tls) (empty $file.tenants) $open | toJson | sha256sum }}
{{- end }}

{{- define "olc.drainSeconds" -}}
{{- $drain := .Values.config.drain | default "10m" | toString }}
{{- if not (regexMatch "^([0-9]+[smh])+$" $drain) }}
  {{- fail (printf "config.drain is %q. The grace period is worked out from it, so write it in whole s, m or h, such as 90s or 1h30m." $drain) }}
{{- end }}
{{- $seconds := 0 }}
{{- range regexFindAll "[0-9]+[smh]" $drain -1 }}
  {{- $seconds = mul (regexFind "[0-9]+" . | atoi) (get (dict "s" 1 "m" 60 "h" 3600) (regexFind "[smh]" .)) | add $seconds }}
{{- end }}
{{- $seconds }}
{{- end }}

{{/*
Empty to leave the count to the autoscaler. A count that is dropped falls back to 1, so the running one is repeated,
unless Helm applies on the server and the autoscaler has taken the field over.
*/}}
{{- define "olc.replicas" -}}
{{- if not .Values.autoscaling.enabled }}
  {{- .Values.replicaCount }}
{{- else }}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "olc.name" .) }}
    {{- $applied := false }}
    {{- $scaled := false }}
    {{- range .metadata.managedFields }}
      {{- $applied = or $applied (eq .operation "Apply") }}
      {{- $scaled = or $scaled (eq (toString .subresource) "scale") }}
    {{- end }}
    {{- if not (and $applied $scaled) }}{{ max 1 .spec.replicas }}{{ end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* These three are empty for "no". */}}
{{- define "olc.hasRedis" -}}
{{ if or .Values.redis.bundled .Values.config.redis }}yes{{ end }}
{{- end }}

{{- define "olc.severalReplicas" -}}
{{ if or .Values.autoscaling.enabled (gt (int .Values.replicaCount) 1) }}yes{{ end }}
{{- end }}

{{- define "olc.whyOnePod" -}}
{{- if not (include "olc.hasRedis" .) -}}
Without Redis each pod counts alone, which multiplies every limit. Set redis.bundled or config.redis.url
{{- else if .Values.persistence.enabled -}}
Pods cannot share the volume of state-dir. Turn persistence.enabled off
{{- end }}
{{- end }}
