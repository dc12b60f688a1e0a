"""A complete call gets the same answer as direct, and is charged what the server counted."""

from functools import partial

from olc_conformance import calls
from olc_conformance.backend import Backend, Tokens
from olc_conformance.calls import CHAT, COMPLETIONS, GENERATING, Call, ask, ask_for_tool, either_way, uncached
from olc_conformance.likeness import differences, essence
from olc_conformance.rig import Bill, Check, Rig, Tally
from olc_conformance.stub.script import SHORT_THOUGHT_CUE
from olc_conformance.verdict import NotApplicable, require

_METADATA_OVER_64_KIB = 700
# Once asked for usage, servers move these to its chunk, which only a caller that asked too gets. The row says so.
_BESIDE_USAGE = ("system_fingerprint", "timings")


def same_and_exact(call: Call, rig: Rig, *, showing: tuple[str, ...] = ()) -> str:
    """`showing` has words of which one must be in the answer for the case to mean what its name says."""
    backend = rig.backends.serving(call.path)
    if "bytes" in call.body.get("encoding_format", ""):
        backend.require_vllm("binary embeddings")
    if call.path == calls.SCORE:
        backend.require_vllm("/v1/score")
    direct = backend.direct.send(uncached(call, backend.is_vllm))
    if direct.error:
        _give_up(backend, f"direct, the server answers {direct.ending()}: {direct.error}")
    expected = essence(direct.events)
    said = " ".join(f"{name}={value}" for name, value in expected.items() if value)
    if showing and not any(word in said for word in showing):
        _give_up(backend, f"the model's answer has no {showing[0].strip('/=')}")

    tally = Tally(rig, backend)
    through = essence(rig.gateway.caller(backend=backend).send(uncached(call, backend.is_vllm)).answer())
    bill = tally.bill()
    usage_was_stripped = call.body.get("stream") and "stream_options" not in call.body
    lost = [name for name in _BESIDE_USAGE if usage_was_stripped and name not in through and expected.pop(name, None)]
    differing = differences(expected, through)
    require(not differing, f"the answer differs: {'; '.join(differing[:3])}")
    return _require_exact(call, backend, bill) + "".join(f"; no {name}" for name in lost)


def _require_exact(call: Call, backend: Backend, bill: Bill) -> str:
    if not (backend.is_vllm or bill.used.total):
        raise NotApplicable(f"the answer is the same, but the server's counters leave it out; charged {bill.charge}")
    figures = f"charged {bill.charge}, server {bill.used}"
    charged = bill.charge.tokens
    if bill.charge.cached and not backend.counts_cached:
        charged -= Tokens(bill.charge.cached, 0)
        figures += f" and {bill.charge.cached} cached"
    # A server's usage has a prompt once, and so must the charge. vLLM's counter, and some llama.cpp's, repeat it.
    if "n" in call.body and (backend.is_vllm or charged.input != bill.used.input):
        charged = Tokens(charged.input * call.body["n"], charged.output)
        figures += " (the prompt for each choice)"
    return require(charged == bill.used and bill.used.total and not bill.charge.estimated, figures)


def _give_up(backend: Backend, reason: str) -> None:
    """The stubbed servers must show everything."""
    require(not backend.stub, reason)
    raise NotApplicable(reason)


def _plain_calls() -> dict[str, Call]:
    cases = either_way({name: ask(path) for name, path in GENERATING.items()})
    cases |= either_way({"chat-n": ask(CHAT).times(3)})
    cases |= either_way({"completions-n": ask(COMPLETIONS).plus(prompt=["One boat", "Two boats"]).times(2)})
    cases["chat-stream-usage"] = ask(CHAT).streamed.plus(stream_options={"include_usage": True})
    cases["chat-stream-running-usage"] = ask(CHAT).streamed.plus(stream_options=calls.RUNNING_USAGE)
    many = calls.EMBEDDING_CALLS["embeddings-bytes"].plus(input=["A boat."] * _METADATA_OVER_64_KIB)
    return cases | calls.EMBEDDING_CALLS | {"embeddings-bytes-many": many} | calls.SCORING_CALLS


_CONVERSING = {name: path for name, path in GENERATING.items() if path != COMPLETIONS}
_TOOL_CALLS = either_way({f"{name}-tool": ask_for_tool(path) for name, path in _CONVERSING.items()})
_REASONING_CALLS = either_way(
    {
        f"{name}-reasoning": ask(path, SHORT_THOUGHT_CUE, cap=60).plus(chat_template_kwargs=calls.THINKING)
        for name, path in _CONVERSING.items()
    }
)
_TOOL_SIGNS = ("tool_calls/", "=tool_use", "=function_call")
_REASONING_SIGNS = ("/reasoning=", "/reasoning_content=", "=reasoning", "=thinking")

CHECKS: dict[str, Check] = {
    **{name: partial(same_and_exact, call) for name, call in _plain_calls().items()},
    **{name: partial(same_and_exact, call, showing=_TOOL_SIGNS) for name, call in _TOOL_CALLS.items()},
    **{name: partial(same_and_exact, call, showing=_REASONING_SIGNS) for name, call in _REASONING_CALLS.items()},
}
