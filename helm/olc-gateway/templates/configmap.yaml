apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "olc.metadata" (list . "gateway") | nindent 2 }}
data:
  olc.yaml: |
    {{- include "olc.config" . | nindent 4 }}
