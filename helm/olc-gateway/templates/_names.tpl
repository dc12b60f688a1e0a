{{/* Short enough for the suffixes that the chart and a StatefulSet add. A Service's name takes no dot or leading digit. */}}
{{- define "olc.name" -}}
{{- $name := .Release.Name | replace "." "-" }}
{{- if regexMatch "^[0-9]" $name }}{{ $name = print "olc-" $name }}{{ end -}}
{{ contains "olc" $name | ternary $name (print $name "-olc") | trunc 46 | trimSuffix "-" }}
{{- end }}

{{/* Takes the root and a component. */}}
{{- define "olc.selector" -}}
app.kubernetes.io/name: olc-gateway
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root, a component, and optionally more labels. The component is the name's suffix too. */}}
{{- define "olc.metadata" -}}
{{- $root := first . }}
{{- $component := index . 1 -}}
name: {{ include "olc.name" $root }}{{ if ne $component "gateway" }}-{{ $component }}{{ end }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "olc.selector" (list $root $component) | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  {{- range compact (slice . 2) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "olc.redisPassword" -}}
secretKeyRef:
  name: {{ .Values.redis.existingSecret | default (print (include "olc.name" .) "-redis-password") | quote }}
  key: password
{{- end }}

{{- define "olc.image" -}}
{{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
{{- end }}

{{/* Takes the root, a podSecurityContext, and the ids that the pod needs where the cluster does not assign its own. */}}
{{- define "olc.podSecurity" -}}
{{- $ids := (first .).Capabilities.APIVersions.Has "security.openshift.io/v1" | ternary dict (last .) }}
{{- mergeOverwrite $ids (index . 1 | default dict) | toYaml }}
{{- end }}

{{- define "olc.containerSecurity" -}}
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a size and a storageClass. */}}
{{- define "olc.claim" -}}
accessModes: [ReadWriteOnce]
resources:
  requests: {storage: {{ .size | quote }}}
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}
