# yaml-language-server: $schema=../olc.schema.json
# Two teams share a pool of vLLM servers and a transcription service. Every setting: docs/configuration.md.
#   SEARCH_KEY=... NIGHTLY_KEY=... SUPPORT_KEY=... bin/olc serve --config config/examples/teams.yaml
listen: 127.0.0.1:8080
admin:
  listen: 127.0.0.1:9090

pools:
  llama:
    endpoints: [http://vllm-0:8000, http://vllm-1:8000]
    models: [llama-3-8b]
    timeouts: {first-token: 2m, idle: 1m}

routes:
  - id: whisper
    uri: http://whisper:8000
    predicates:
      - Path=/v1/audio/**
    filters:
      - name: AddRequestHeader
        args: {name: X-Via, value: olc}
    metadata: {max-body: 200MiB, cost: 500, usage-header: X-Tokens-Used}

tenants:
  search:
    keys:
      - ${SEARCH_KEY}
      - {id: nightly, key: "${NIGHTLY_KEY}"}
  support:
    keys: ["${SUPPORT_KEY}"]
    models: [llama-*]

tags:
  user: [{header: X-User-Id}, {body: /user}]
record-tags: [user]

rules:
  - name: teams
    per: [tenant]
    limits:
      - {requests: 10, every: 1s, burst: 20}
      - {concurrency: 8}
      - {tokens: 100k, every: 1m}
      - {tokens: 50M, reset: month, overrides: {search: 80M}}

  - name: nightly
    match: {key: nightly}
    limits:
      - {concurrency: 2}

  # Reports who would be refused, and refuses nobody.
  - name: each-user
    mode: shadow
    match: {tenant: support}
    per: [user]
    limits:
      - {output-tokens: 200k, reset: day}

  - name: audio-for-support
    match: {route: whisper, tenant: {not: support}}
    admission: deny
    message: Ask the platform team for access to transcription.
