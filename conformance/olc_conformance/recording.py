"""Saves a stubbed vLLM's traffic as the fixtures of the Java tests."""

import json

import httpx

from olc_conformance import calls
from olc_conformance.backend import Backend, Backends
from olc_conformance.calls import CHAT, COMPLETIONS, GENERATING, MESSAGES, RESPONSES, Call, ask, ask_for_tool
from olc_conformance.load import saturated
from olc_conformance.process import ROOT
from olc_conformance.schema import request_fields
from olc_conformance.stub.script import BURST_CUE, SHORT_THOUGHT_CUE
from olc_conformance.stubbed import QUEUE_BOUND

FIXTURES = ROOT / "olc-filters/src/test/resources/wire/vllm"

_SUFFIXES = {"application/json": "json", "text/event-stream": "sse", "text/plain": "txt"}


def record(backends: Backends) -> None:
    chat, embed, score = backends.chat, backends.embed, backends.score
    assert embed and score
    for old in FIXTURES.glob("*.re*.*"):
        old.unlink()
    counts = ["case,path,status,input,output"]

    def post(backend: Backend, name: str, call: Call, *, busy: bool = False) -> None:
        read = backend.read if busy else backend.at_rest
        body = json.dumps({"model": backend.model} | call.body)
        before = read().tokens
        response = backend.http.post(call.path, content=body, headers={"content-type": "application/json"})
        used = read().tokens - before
        (FIXTURES / f"{name}.request.json").write_text(body + "\n")
        _save(name, response)
        # The output of a busy server is its other calls'.
        counts.append(f"{name},{call.path},{response.status_code},{used.input},{0 if busy else used.output}")

    for name, call in _generating_cases(chat.context).items():
        post(chat, name, call)
    for name, call in calls.EMBEDDING_CALLS.items():
        post(embed, name, call)
    for name, call in calls.SCORING_CALLS.items():
        post(score, name, call)
    for name, path in {"models": "/v1/models", "health": "/health", "metrics-idle": "/metrics"}.items():
        _save(name, chat.http.get(path))
    with saturated(chat):
        _save("metrics-full", chat.http.get("/metrics"))
        post(chat, "error-queue-full", ask(CHAT).times(QUEUE_BOUND), busy=True)
        post(chat, "error-queue-full-stream", ask(CHAT).times(QUEUE_BOUND).streamed, busy=True)
    (FIXTURES / "counts.csv").write_text("\n".join(counts) + "\n")
    fields = request_fields([chat, embed, score])
    (FIXTURES / "request-fields.txt").write_text(
        "".join(f"{route}: {' '.join(names)}\n" for route, names in fields.items())
    )


def _generating_cases(context: int) -> dict[str, Call]:
    plain = {name: ask(path, cap=6) for name, path in GENERATING.items()}
    for name in ("chat", "responses", "messages"):
        plain[f"{name}-tool"] = ask_for_tool(GENERATING[name])
    plain["chat-n2"] = ask(CHAT, cap=3).times(2)
    plain["chat-reasoning"] = ask(CHAT, SHORT_THOUGHT_CUE, 50).plus(chat_template_kwargs=calls.THINKING)
    cases = calls.either_way(plain)

    for name, call in {
        "chat": ask(CHAT, cap=6),
        "completions": ask(COMPLETIONS, cap=6),
        "chat-n2": plain["chat-n2"],
    }.items():
        cases[f"{name}-stream-usage"] = call.streamed.plus(stream_options={"include_usage": True})
    for name, call in {
        "chat": ask(CHAT, cap=6),
        "completions": ask(COMPLETIONS, cap=6),
        "chat-n2": plain["chat-n2"],
        "chat-tool": plain["chat-tool"],
        "completions-two-prompts": ask(COMPLETIONS, cap=3).plus(prompt=["One boat", "Two boats and a mill"]).times(2),
        "chat-burst": ask(CHAT, BURST_CUE),
        "chat-hidden-reasoning": plain["chat-reasoning"].plus(include_reasoning=False),
    }.items():
        cases[f"{name}-stream-continuous-usage"] = call.streamed.plus(stream_options=calls.RUNNING_USAGE)

    cases["completions-uncapped"] = Call(COMPLETIONS, {"prompt": calls.STORY})
    cases["count-tokens"] = Call(calls.COUNT_TOKENS, {"messages": ask(MESSAGES).body["messages"]})
    for name, path in {"chat": CHAT, "responses": RESPONSES, "messages": MESSAGES}.items():
        cases[f"error-{name}-over-context"] = ask(path, "7" * (context + 1))
        cases[f"error-{name}-bad-field"] = ask(path).plus(temperature="warm")
        cases[f"error-{name}-unknown-model"] = ask(path).plus(model="no-such-model")
    cases["error-chat-cap-over-context"] = ask(CHAT, cap=2**31 - 1)
    cases["error-chat-stream-options"] = ask(CHAT).plus(stream_options={"include_usage": True})
    cases["error-chat-mid-stream"] = calls.break_grammar(CHAT).streamed.plus(stream_options=calls.RUNNING_USAGE)
    return cases


def _save(name: str, response: httpx.Response) -> None:
    head = [f"HTTP/1.1 {response.status_code} {response.reason_phrase}".encode()]
    head += [b": ".join(header) for header in response.headers.raw]
    (FIXTURES / f"{name}.response.headers").write_bytes(b"\r\n".join([*head, b"", b""]))
    suffix = _SUFFIXES.get(response.headers.get("content-type", "").partition(";")[0], "bin")
    (FIXTURES / f"{name}.response.{suffix}").write_bytes(response.content)
