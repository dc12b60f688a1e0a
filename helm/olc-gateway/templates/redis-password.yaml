{{- /* A template that made the password would make another each time it is rendered without a cluster. */}}
{{- if and .Values.redis.bundled (not .Values.redis.existingSecret) }}
{{- $name := print (include "olc.name" .) "-redis-password" }}
{{- $former := print (include "olc.name" .) "-redis" }}
{{- $metadata := include "olc.metadata" (list . "redis-password") | nindent 2 }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata }}
  annotations: {{ toJson $hook }}
rules:
  # Kubernetes cannot hold "create" to one name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [{{ $former }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata }}
  annotations: {{ toJson $hook }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- $metadata }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  backoffLimit: 3
  # For tools that apply a hook as any other object: a Job that is still there cannot be changed.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels:
        {{- include "olc.selector" (list . "redis-password") | nindent 8 }}
        # A mesh's sidecar would keep the Job from ending.
        sidecar.istio.io/inject: "false"
      annotations: {linkerd.io/inject: disabled}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      securityContext:
        {{- include "olc.podSecurity" (list . .Values.podSecurityContext dict) | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: password
          image: {{ include "olc.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [make-password, --secret, {{ $name }}, --former, {{ $former }}]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          securityContext:
            {{- include "olc.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
{{- end }}
