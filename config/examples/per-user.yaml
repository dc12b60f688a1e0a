# yaml-language-server: $schema=../olc.schema.json
# A web app calls with one key for all its users, and each user gets limits of their own.
# The gateway believes the id that it is sent, so the key must stay on the app's servers.
#   WEBAPP_KEY=... bin/olc serve --config config/examples/per-user.yaml
pools:
  llama:
    endpoints: [http://vllm-0:8000]

tenants:
  webapp: {keys: ["${WEBAPP_KEY}"]}

tags:
  user: [{header: X-User-Id}, {body: /user}]
record-tags: [user]

rules:
  - name: name-the-user
    match: {method: POST, user: {not: "*"}}
    admission: deny
    message: Send the user's id as X-User-Id, or as "user" in the body.

  - name: each-user
    match: {user: "*"}
    per: [tenant, user]
    limits:
      - {requests: 20, every: 1m}
      - {concurrency: 2}
      - {tokens: 200k, reset: day, overrides: {webapp/load-test: 5M}}

  - name: whole-app
    per: [tenant]
    limits:
      - {tokens: 500M, reset: month}
