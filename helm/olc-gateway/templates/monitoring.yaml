{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "olc.metadata" (list . "gateway" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "olc.selector" (list . "admin") | nindent 6 }}
  endpoints:
    # The operator adds a label called endpoint, which would displace the gateway's own.
    - {port: admin, path: /metrics, interval: {{ .Values.serviceMonitor.interval }}, honorLabels: true}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "olc.metadata" (list . "gateway" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "olc.metadata" (list . "dashboard" .Values.dashboard.labels) | nindent 2 }}
data:
  olc-gateway.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
