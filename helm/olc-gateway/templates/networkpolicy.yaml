{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "olc.metadata" (list . "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "olc.selector" (list . "gateway") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
      {{- with .Values.networkPolicy.callersFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- with .Values.networkPolicy.adminFrom }}
    - ports: [{port: 9090}]
      from: {{ toJson . }}
    {{- end }}
{{- if .Values.redis.bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "olc.metadata" (list . "redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "olc.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchLabels:
              {{- include "olc.selector" (list . "gateway") | nindent 14 }}
{{- end }}
{{- end }}
