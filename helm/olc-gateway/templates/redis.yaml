{{- if .Values.redis.bundled }}
{{- $name := print (include "olc.name" .) "-redis" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "olc.metadata" (list . "redis") | nindent 2 }}
spec:
  selector:
    {{- include "olc.selector" (list . "redis") | nindent 4 }}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "olc.metadata" (list . "redis") | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "olc.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "olc.selector" (list . "redis") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      securityContext:
        {{- /* Its image would start as root. */}}
        {{- $ids := dict "runAsUser" 999 "runAsGroup" 999 "fsGroup" 999 }}
        {{- include "olc.podSecurity" (list . .Values.redis.podSecurityContext $ids) | nindent 8 }}
      {{- range $key, $value := merge (pick .Values "imagePullSecrets" "priorityClassName") (pick .Values.redis "nodeSelector" "tolerations") }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [redis-server]
          args: [
            --dir, /data, --appendonly, "yes", --appendfsync, everysec, --save, "",
            --maxmemory, {{ quote .Values.redis.maxmemory }}, --maxmemory-policy, noeviction,
            --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                {{- include "olc.redisPassword" . | nindent 16 }}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            periodSeconds: 2
            timeoutSeconds: 3
          resources:
            {{- toYaml .Values.redis.resources | nindent 12 }}
          securityContext:
            {{- include "olc.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        {{- include "olc.claim" .Values.redis.persistence | nindent 8 }}
{{- end }}
