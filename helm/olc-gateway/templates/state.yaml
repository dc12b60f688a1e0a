{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "olc.metadata" (list . "state") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  {{- include "olc.claim" .Values.persistence | nindent 2 }}
{{- end }}
