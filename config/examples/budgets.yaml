# yaml-language-server: $schema=../olc.schema.json
# Three teams, each with a budget in money. See docs/budgets.md.
#   SEARCH_KEY=... SUPPORT_KEY=... RESEARCH_KEY=... HOOK_URL=... bin/olc serve --config config/examples/budgets.yaml
pools:
  llama:
    endpoints: [http://vllm-0:8000, http://vllm-1:8000]
    models: [llama-3-8b]
  whisper:
    endpoints: [http://whisper:8000]
    models: [whisper]

# For a million tokens, or a minute of audio.
prices:
  currency: USD
  models:
    "llama-*": {input: 0.20, cached-input: 0.02, output: 0.60}
    whisper: {audio-minute: 0.006}

notify: {url: "${HOOK_URL}"}

tenants:
  search: {keys: ["${SEARCH_KEY}"]}
  support: {keys: ["${SUPPORT_KEY}"]}
  research: {keys: ["${RESEARCH_KEY}"]}

rules:
  - name: budget
    per: [tenant]
    limits:
      - {spend: 500, reset: month, warn-at: 80%, overrides: {search: 2000, research: 1200}}
      # A job that runs away cannot take the month in one night.
      - {spend: 100, reset: day, overrides: {search: 400, research: 250}}
