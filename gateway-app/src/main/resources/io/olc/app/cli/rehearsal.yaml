# What `olc rehearse` adds to the demo's file.
routes:
  - id: prefixed
    uri: olc://llama
    predicates: [Path=/llama/**]
    filters: [StripPrefix=1]
