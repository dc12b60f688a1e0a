"""The request fields that a vLLM server declares."""

from collections.abc import Iterable, Iterator

from olc_conformance.backend import Backend
from olc_conformance.calls import COUNT_TOKENS, EMBEDDINGS, GENERATING, RERANK, SCORE, Json

_ROUTES = (
    *GENERATING.values(),
    COUNT_TOKENS,
    EMBEDDINGS,
    RERANK,
    SCORE,
    "/v1/chat/completions/batch",
    "/tokenize",
    "/detokenize",
    "/v2/embed",
    "/pooling",
    "/classify",
    "/generative_scoring",
    "/v1/decisions",
    "/v1/systemone",
)


def request_fields(backends: Iterable[Backend]) -> dict[str, list[str]]:
    """The top-level fields of each route that the gateway serves."""
    fields = {}
    for backend in backends:
        document = backend.http.get("/openapi.json").raise_for_status().json()
        named = document["components"]["schemas"]
        for route in _ROUTES:
            # A route that reads its own body declares none.
            if declared := document["paths"].get(route, {}).get("post", {}).get("requestBody"):
                body = declared["content"]["application/json"]["schema"]
                fields[route] = sorted(set(_properties(body, named)))
    return fields


def _properties(schema: Json, named: Json) -> Iterator[str]:
    if "$ref" in schema:
        yield from _properties(named[schema["$ref"].rpartition("/")[2]], named)
    for variant in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from _properties(variant, named)
    yield from schema.get("properties", {})
