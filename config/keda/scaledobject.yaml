# Scales the Deployment "vllm" by the gateway's pool "llama". See "Scaling the model servers" in docs/kubernetes.md.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: vllm
spec:
  scaleTargetRef:
    name: vllm
  minReplicaCount: 0
  maxReplicaCount: 16
  pollingInterval: 5
  cooldownPeriod: 900
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # With Redis, each replica of the gateway gives the figure of the whole fleet.
        query: max(olc_pool_demand{pool="llama"})
        # How full each server should be.
        threshold: "0.8"
        # A gateway that is not scraped must not look like an idle one.
        ignoreNullValues: "false"
