# What `olc demo` runs.
listen: ${LISTEN}
admin:
  listen: ${ADMIN_LISTEN}
state-dir: ${SCRATCH}
usage-log: ${SCRATCH}/usage.jsonl
drain: 2s
pools:
  llama:
    endpoints: ${UPSTREAM}
    models: llama-3-8b
    max-wait: {batch: 15s}
prices:
  currency: USD
  models:
    "*": {input: 0.20, cached-input: 0.02, output: 0.60}
tenants:
  demo: {keys: sk-demo, priority: interactive}
  chat: {keys: sk-chat, priority: interactive}
  nightly: {keys: sk-nightly, priority: batch}
  agent: {keys: sk-agent, priority: interactive}
sessions:
  window: 5m
  messages: 10
  tokens: 20k
  shrink-above: 5
  history: true
rules:
  - name: try-me
    match: {tenant: demo}
    limits:
      - {requests: 3, every: 1m}
  - name: teams
    per: tenant
    limits:
      - {tokens: 100k, every: 1m, overrides: {nightly: 1M}}
      - {spend: 5, reset: month, warn-at: 80%, overrides: {nightly: 20}}
