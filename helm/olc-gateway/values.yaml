# The gateway's file, with at least pools or routes. The chart adds listen, admin.listen and state-dir.
# It becomes a ConfigMap, so name keys by placeholder or hash.
config: {}

image:
  repository: docker.io/library/olc-gateway   # what docker build -t olc-gateway names; set your own
  tag: ""                 # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Names of existing Secrets.
secrets:
  env: []                 # for ${KEY}; read when a pod starts
  files: []               # for ${file:/secrets/NAME/KEY}, keys-file and certificates; changes reach running pods
env: []

replicaCount: 2
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 60
podDisruptionBudget:      # only with several replicas
  enabled: true
  maxUnavailable: 1
strategy: {}              # new pods start before old ones stop; without Redis or with persistence, Recreate
preStopSeconds: 10        # how long a stopping pod still takes calls, while load balancers learn of it

redis:
  bundled: true           # false: set config.redis.url, or run one replica
  image: docker.io/library/redis:7.2-alpine
  existingSecret: ""      # with a URL-safe password under the key "password"; left out, a Job makes one
  maxmemory: 512mb        # half the memory limit, since rewriting the log can double what Redis uses
  persistence:
    enabled: true
    size: 4Gi
    storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  nodeSelector: {}
  tolerations: []

# A volume for state-dir, which keeps quotas and usage totals when there is no Redis.
persistence:
  enabled: false
  existingClaim: ""
  size: 1Gi
  storageClass: ""

service:
  type: ClusterIP
  port: 8080
  externalTrafficPolicy: Local   # for NodePort and LoadBalancer; Cluster gives every caller a node's address
  annotations: {}
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}
networkPolicy:            # lists of NetworkPolicy peers
  enabled: false
  callersFrom: []         # empty: anyone
  adminFrom: []           # empty: no one

serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

resources:                # heap and direct memory each get 35% of the memory limit
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 1Gi}
podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
