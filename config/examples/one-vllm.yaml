# yaml-language-server: $schema=../olc.schema.json
# One vLLM server, with no keys and no limits: the gateway queues overload and records usage.
#   bin/olc serve --config config/examples/one-vllm.yaml
pools:
  vllm:
    endpoints: [http://localhost:8000]   # its models are learnt from /v1/models
