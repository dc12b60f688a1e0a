# yaml-language-server: $schema=../olc.schema.json
# Chat and batch jobs share the same GPUs. Batch takes what chat leaves, and waits when there is nothing left.
#   CHAT_KEY=... EVALS_KEY=... INDEXER_KEY=... bin/olc serve --config config/examples/chat-and-batch.yaml
pools:
  llama:
    endpoints: [http://vllm-0:8000, http://vllm-1:8000]
    max-wait: {interactive: 2s, batch: 5m}   # keep the batch clients' own timeout above this

tenants:
  chat: {keys: ["${CHAT_KEY}"], priority: interactive}
  # When both are waiting, evals gets three times the indexer's share.
  evals: {keys: ["${EVALS_KEY}"], priority: batch, weight: 3}
  indexer: {keys: ["${INDEXER_KEY}"], priority: batch}

tags:
  workload: {header: X-Workload}

rules:
  # The chat team marks its own background work, such as titles and summaries.
  - name: chat-background
    match: {tenant: chat, workload: background}
    priority: batch
