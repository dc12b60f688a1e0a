# What `olc demo --agents` runs. Taking turns needs no setting.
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
