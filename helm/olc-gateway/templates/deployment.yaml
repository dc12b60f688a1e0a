{{- include "olc.refusals" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "olc.metadata" (list . "gateway") | nindent 2 }}
spec:
  {{- with include "olc.replicas" . }}
  replicas: {{ . }}
  {{- end }}
  strategy:
    {{- if .Values.strategy }}
    {{- toYaml .Values.strategy | nindent 4 }}
    {{- else if include "olc.whyOnePod" . }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  {{- /* After the drain, the gateway still has to settle its calls and save its state. */}}
  {{- $grace := add .Values.preStopSeconds (include "olc.drainSeconds" . | atoi) 30 }}
  progressDeadlineSeconds: {{ add $grace 600 }}
  selector:
    matchLabels:
      {{- include "olc.selector" (list . "gateway") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "olc.selector" (list . "gateway") | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/restart" (include "olc.restartChecksum" .)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: {{ $grace }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        {{- /* The image names its user. Only a claim has to be handed to it. */}}
        {{- $ids := .Values.persistence.enabled | ternary (dict "fsGroup" 10001) dict }}
        {{- include "olc.podSecurity" (list . .Values.podSecurityContext $ids) | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "olc.selector" (list . "gateway") | nindent 14 }}
      containers:
        - name: gateway
          image: {{ include "olc.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/olc/olc.yaml]
          ports:
            - {name: calls, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          {{- if or .Values.redis.bundled .Values.env }}
          env:
            {{- if .Values.redis.bundled }}
            - name: OLC_REDIS_PASSWORD
              valueFrom:
                {{- include "olc.redisPassword" . | nindent 16 }}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          {{- with .Values.secrets.env }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          startupProbe:
            httpGet: {path: /health/readiness, port: admin}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /health/readiness, port: admin}
            periodSeconds: 5
            timeoutSeconds: 3
          # Slow to give up, since a restart cuts every stream.
          livenessProbe:
            httpGet: {path: /health/liveness, port: admin}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ int .Values.preStopSeconds | quote }}]
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "olc.containerSecurity" . | nindent 12 }}
          # Whole directories: a subPath mount never sees an update.
          volumeMounts:
            - {name: config, mountPath: /etc/olc, readOnly: true}
            - {name: state, mountPath: /var/lib/olc}
            - {name: tmp, mountPath: /tmp}
            {{- range $index, $name := .Values.secrets.files }}
            - {name: secret-{{ $index }}, mountPath: /secrets/{{ $name }}, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "olc.name" . }}}
        - name: state
          {{- if .Values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (print (include "olc.name" .) "-state") | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- range $index, $name := .Values.secrets.files }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
