"""A model server, and what its own metrics say."""

import time
from dataclasses import dataclass

import httpx

from olc_conformance.caller import Caller
from olc_conformance.calls import EMBEDDINGS, RERANK, SCORE
from olc_conformance.metrics import metric
from olc_conformance.process import Process
from olc_conformance.verdict import NotApplicable, require, wait_for

# llama.cpp notices that a client has left only after a second in which no one asks for its metrics.
LLAMA_CPP_QUIET_SECONDS = 1.1
_LLAMA_CPP_CACHED = "llamacpp:prompt_tokens_cached_total"


@dataclass(frozen=True)
class Tokens:
    input: int
    output: int

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input - other.input, self.output - other.output)

    def __str__(self) -> str:
        return f"{self.input:,}+{self.output:,}"

    @property
    def total(self) -> int:
        return self.input + self.output


@dataclass(frozen=True)
class Reading:
    tokens: Tokens
    cached: int
    queried: int
    running: int
    waiting: int
    kv_usage: float | None


class Backend:
    def __init__(self, url: str, key: str = "none", stub: Process | None = None) -> None:
        self.url = url.rstrip("/").removesuffix("/v1")
        self.key = key
        self.stub = stub
        self.http = httpx.Client(base_url=self.url, headers={"authorization": f"Bearer {key}"}, timeout=60)
        card = self.http.get("/v1/models").raise_for_status().json()["data"][0]
        self.model: str = card["id"]
        require(card["owned_by"] in ("vllm", "llamacpp"), f"{url} is neither vLLM nor llama.cpp")
        self.is_vllm: bool = card["owned_by"] == "vllm"
        self.context: int = card["max_model_len"] if self.is_vllm else card["meta"]["n_ctx"]
        # Older builds of llama.cpp count only the prompt tokens that were not in the cache.
        self.counts_cached = self.is_vllm or _LLAMA_CPP_CACHED in self.http.get("/metrics").raise_for_status().text
        self.direct = Caller(self.url, key, self.model)

    def require_vllm(self, feature: str) -> None:
        if not self.is_vllm:
            raise NotApplicable(f"only vLLM has {feature}")

    def require_stub(self, reason: str) -> Process:
        if not self.stub:
            raise NotApplicable(reason)
        return self.stub

    def read(self) -> Reading:
        page = self.http.get("/metrics").raise_for_status().text

        def count(name: str) -> int:
            return int(metric(page, name))

        if self.is_vllm:
            return Reading(
                Tokens(count("vllm:prompt_tokens_total"), count("vllm:generation_tokens_total")),
                cached=count("vllm:prefix_cache_hits_total"),
                queried=count("vllm:prefix_cache_queries_total"),
                running=count("vllm:num_requests_running"),
                waiting=count("vllm:num_requests_waiting"),
                kv_usage=metric(page, "vllm:kv_cache_usage_perc"),
            )
        cached = count(_LLAMA_CPP_CACHED) if self.counts_cached else 0
        prompts = count("llamacpp:prompt_tokens_total") + cached
        return Reading(
            Tokens(prompts, count("llamacpp:tokens_predicted_total")),
            cached=cached,
            queried=prompts,
            running=count("llamacpp:requests_processing"),
            waiting=count("llamacpp:requests_deferred"),
            kv_usage=None,
        )

    def at_rest(self, seconds: float = 10) -> Reading:
        """Waits until it has no call and its counters stand still."""

        def still() -> Reading | None:
            first = self.read()
            busy = first.running or first.waiting
            time.sleep(LLAMA_CPP_QUIET_SECONDS if busy and not self.is_vllm else 0.1)
            return first if not busy and first == self.read() else None

        return wait_for("the server to stop working", still, seconds)


@dataclass(frozen=True)
class Backends:
    """A vLLM process serves one kind of model."""

    chat: Backend
    embed: Backend | None = None
    score: Backend | None = None

    def all(self) -> dict[str, Backend]:
        named = {"chat": self.chat, "embed": self.embed, "score": self.score}
        return {role: backend for role, backend in named.items() if backend}

    def serving(self, path: str) -> Backend:
        role = {EMBEDDINGS: "embed", RERANK: "score", SCORE: "score"}.get(path, "chat")
        if role not in self.all():
            raise NotApplicable(f"no --{role}-url was given")
        return self.all()[role]
