# yaml-language-server: $schema=../olc.schema.json
# An OCR service, limited and billed by the page: here a token is a page.
#   ARCHIVE_KEY=... bin/olc serve --config config/examples/not-an-llm.yaml
routes:
  - id: ocr
    uri: http://ocr:8000
    predicates: [Path=/ocr/**]
    filters: [StripPrefix=1]
    metadata:
      max-body: 100MiB
      cost: 10                 # reserved while a call runs
      usage-header: X-Pages    # the service's answer has the true count
      response-timeout: 2m

tenants:
  archive: {keys: ["${ARCHIVE_KEY}"]}

rules:
  - name: pages
    match: {route: ocr}
    per: [tenant]
    limits:
      - {concurrency: 4}
      - {tokens: 100k, reset: month}
