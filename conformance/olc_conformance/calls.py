"""Requests for each API."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from olc_conformance.stub.script import ENDLESS_CUE, WEATHER_CUE

Json = dict[str, Any]

CHAT = "/v1/chat/completions"
COMPLETIONS = "/v1/completions"
RESPONSES = "/v1/responses"
MESSAGES = "/v1/messages"
COUNT_TOKENS = "/v1/messages/count_tokens"
EMBEDDINGS = "/v1/embeddings"
RERANK = "/v1/rerank"
SCORE = "/v1/score"
GENERATING = {"chat": CHAT, "completions": COMPLETIONS, "responses": RESPONSES, "messages": MESSAGES}

STORY = "Tell me a long story about a river, the mill beside it, and the people who work there."
THINKING = {"enable_thinking": True}
RUNNING_USAGE = {"include_usage": True, "continuous_usage_stats": True}


@dataclass(frozen=True)
class Call:
    path: str
    body: Json = field(default_factory=dict)

    def plus(self, **fields: object) -> "Call":
        return replace(self, body=self.body | fields)

    @property
    def streamed(self) -> "Call":
        return self.plus(stream=True)

    def times(self, choices: int) -> "Call":
        """vLLM refuses several choices at temperature 0."""
        return self.plus(n=choices, temperature=1, seed=7)


def ask(path: str, prompt: str = STORY, cap: int = 12) -> Call:
    if path == COMPLETIONS:
        return Call(path, {"prompt": prompt, "max_tokens": cap, "temperature": 0})
    if path == RESPONSES:
        return Call(path, {"input": prompt, "max_output_tokens": cap, "temperature": 0})
    return Call(path, {"messages": [{"role": "user", "content": prompt}], "max_tokens": cap, "temperature": 0})


def ask_at_length(path: str, prompt: str = STORY, cap: int = 3000) -> Call:
    """A call that runs to its cap. vLLM's Messages API has no `ignore_eos`, so the prompt asks for it too."""
    return ask(path, f"{prompt} {ENDLESS_CUE}", cap).plus(ignore_eos=True)


def either_way(calls: dict[str, Call]) -> dict[str, Call]:
    return {name + how: each for name, call in calls.items() for how, each in (("", call), ("-stream", call.streamed))}


def ask_for_tool(path: str) -> Call:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    named = {"name": "get_weather", "description": "The weather in a city"}
    tool = {
        CHAT: {"type": "function", "function": named | {"parameters": schema}},
        RESPONSES: {"type": "function", **named, "parameters": schema},
        MESSAGES: {**named, "input_schema": schema},
    }[path]
    return ask(path, WEATHER_CUE, cap=200).plus(tools=[tool])


def break_grammar(path: str) -> Call:
    """The stub heeds no grammar, so vLLM's scheduler fails this call in mid-answer."""
    if path == MESSAGES:
        return ask(path, cap=100).plus(output_config={"format": {"type": "json_schema", "schema": {"type": "string"}}})
    return ask(path, cap=100).plus(structured_outputs={"regex": "[A-Za-z ]+"})


_EMBED = Call(EMBEDDINGS, {"input": ["The river runs past the mill.", "Boats carry grain."]})
EMBEDDING_CALLS = {
    "embeddings": _EMBED.plus(encoding_format="base64"),
    "embeddings-bytes": _EMBED.plus(encoding_format="bytes"),
    "embeddings-bytes-only": _EMBED.plus(encoding_format="bytes_only"),
}
SCORING_CALLS = {
    "rerank": Call(RERANK, {"query": "What do boats carry?", "documents": _EMBED.body["input"]}),
    "score": Call(SCORE, {"queries": "What do boats carry?", "documents": _EMBED.body["input"]}),
}


def uncached(call: Call, for_vllm: bool) -> Call:
    """The call, kept from the prefix cache, which would change its usage and its speed."""
    if call.path not in GENERATING.values():
        return call
    return call.plus(cache_salt=secrets.token_hex(8)) if for_vllm else call.plus(cache_prompt=False)
