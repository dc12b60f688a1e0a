"""Every route of vLLM is served and metered, or closed on purpose."""

import re

import httpx

from olc_conformance.backend import Backend, Tokens
from olc_conformance.calls import EMBEDDINGS, RERANK, Json
from olc_conformance.rig import Check, Rig, Tally
from olc_conformance.verdict import require

_TALK = [{"role": "user", "content": "Name a colour."}]
_RANKING = {"query": "a colour", "documents": ["red", "a long walk"]}

# By path: a route that the same server has, and a body. Routes that read logprobs are left out: the stub has none.
_LESSER: dict[str, tuple[str, Json]] = {
    "/v1/chat/completions/batch": ("", {"messages": [_TALK, _TALK], "max_tokens": 4}),
    "/tokenize": ("", {"messages": _TALK}),
    "/detokenize": ("", {"tokens": [100, 200]}),
    "/v2/embed": (EMBEDDINGS, {"texts": ["red", "a long walk"]}),
    "/pooling": (EMBEDDINGS, {"input": "a long walk"}),
    "/classify": (RERANK, {"input": "a long walk"}),
    "/rerank": (RERANK, _RANKING),
    "/v2/rerank": (RERANK, _RANKING),
    "/score": (RERANK, {"text_1": "a colour", "text_2": ["red", "a long walk"]}),
}


def all_decided(rig: Rig) -> str:
    """It asks without a key, so no call reaches the server: a route that is served answers 401."""
    rig.chat.require_vllm("an OpenAPI document")
    routes = {
        (method.upper(), path)
        for backend in rig.backends.all().values()
        if backend.is_vllm
        for path, methods in backend.http.get("/openapi.json").raise_for_status().json()["paths"].items()
        for method in methods
    }
    served, closed = set(), set()
    with httpx.Client(base_url=rig.gateway.url) as http:
        for method, path in routes:
            answer = http.request(method, re.sub(r"\{[^}]*}", "x", path))
            if answer.status_code == httpx.codes.UNAUTHORIZED:
                served.add((method, path))
            elif "closed on purpose" in answer.text:
                closed.add((method, path))
    rest = sorted(" ".join(route) for route in routes - served - closed)
    require(not rest, f"neither served nor closed: {', '.join(rest)}")
    return f"{len(served)} served and {len(closed)} closed"


def _post(rig: Rig, backend: Backend, path: str, body: Json, tenant: str = "alice") -> httpx.Response:
    headers = {"authorization": f"Bearer {rig.gateway.keys[tenant]}"}
    return httpx.post(rig.gateway.url + path, json={"model": backend.model, **body}, headers=headers, timeout=60)


def lesser_metered(rig: Rig) -> str:
    rig.chat.require_vllm("these routes")
    charged = Tokens(0, 0)
    served = 0
    for path, (sibling, body) in _LESSER.items():
        backend = rig.backends.serving(sibling)
        direct = backend.http.post(path, json={"model": backend.model, **body})
        tally = Tally(rig, backend)
        answer = _post(rig, backend, path, body)
        bill = tally.bill()
        require(answer.status_code == direct.status_code, f"{path}: {answer.status_code}, direct {direct.status_code}")
        require(answer.json().keys() == direct.json().keys(), f"{path}: the answer has other fields than direct")
        require(bill.charge.tokens.input == bill.used.input and not bill.charge.estimated, f"{path}: {bill}")
        require(sibling or bill.charge.tokens == bill.used, f"{path}: {bill}")
        charged += bill.charge.tokens
        served += answer.is_success
    return f"{served} of {len(_LESSER)} answered, as direct; charged {charged}, as the servers counted"


def batch_salted(rig: Rig) -> str:
    rig.chat.require_vllm("cache salts")
    text = "The harbour is calm, and the boats are in. " * 20
    body = {"messages": [[{"role": "user", "content": text}]], "max_tokens": 1}
    hits = []
    for tenant in ("alice", "alice", "bob"):
        tally = Tally(rig)
        _post(rig, rig.chat, "/v1/chat/completions/batch", body, tenant).raise_for_status()
        hits.append(tally.bill().cached)
    return require(
        hits[1] and not hits[2], f"a batch hit {hits[1]} cached tokens of its tenant's, {hits[2]} of another's"
    )


CHECKS: dict[str, Check] = {"decided": all_decided, "metered": lesser_metered, "salted": batch_salted}
