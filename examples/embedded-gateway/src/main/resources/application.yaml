backend: http://127.0.0.1:8000
state-dir: ./olc-data

server.address: 127.0.0.1
management.endpoints.web.exposure.include: health, metrics

spring.cloud.gateway.server.webflux.routes:
  - id: chat
    uri: ${backend}
    predicates: [Path=/v1/chat/completions]
    filters: [Olc=chats]
