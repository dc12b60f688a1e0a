apiVersion: v1
kind: Service
metadata:
  {{- include "olc.metadata" (list . "gateway") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  {{- if ne .Values.service.type "ClusterIP" }}
  externalTrafficPolicy: {{ .Values.service.externalTrafficPolicy | default "Local" }}
  {{- end }}
  selector:
    {{- include "olc.selector" (list . "gateway") | nindent 4 }}
  ports:
    - name: {{ if .Values.config.tls }}https{{ else }}http{{ end }}
      port: {{ .Values.service.port }}
      targetPort: calls
---
# Apart from the callers' Service, so that a load balancer never exposes it. Draining pods are still scraped.
apiVersion: v1
kind: Service
metadata:
  {{- include "olc.metadata" (list . "admin") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "olc.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
