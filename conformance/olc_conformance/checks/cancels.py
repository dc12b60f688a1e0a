"""When a call is cut short, the server stops, and the charge is close to what it did."""

import time
from functools import partial

from olc_conformance.backend import LLAMA_CPP_QUIET_SECONDS, Reading
from olc_conformance.caller import Flight
from olc_conformance.calls import CHAT, COMPLETIONS, GENERATING, THINKING, Call, Json, ask_at_length, uncached
from olc_conformance.load import saturated
from olc_conformance.rig import Bill, Check, Rig, Tally
from olc_conformance.stub.script import BURST_CUE, ENDLESS_THOUGHT_CUE
from olc_conformance.verdict import NotApplicable, require, wait_for

# The server makes a token or two more while the cancel is on its way, and those must fit in 1%.
_EVENTS_BEFORE_LEAVING = 400
_SILENT_SECONDS = 4
_LONG_PROMPT_TOKENS = 20_000
_CHINESE = "河水流过老磨坊。秋天船只把粮食运往下游。"


def require_close(rig: Rig, call: Call, bill: Bill) -> str:
    """Within 1% where the server reports running usage; elsewhere within 30% and marked as estimated."""
    if not (rig.chat.is_vllm or bill.used.output):
        raise NotApplicable(f"the server stopped, but its counters leave out a cancelled call; charged {bill.charge}")
    visible = call.body.get("stream") and call.body.get("include_reasoning", True)
    if rig.chat.is_vllm and visible and call.path in (CHAT, COMPLETIONS):
        return require(bill.used.output and bill.error <= 0.01, str(bill))
    return require(bill.used.output and bill.error <= 0.3 and bill.charge.estimated, str(bill))


def in_queue(call: Call, rig: Rig) -> str:
    if not rig.chat.is_vllm:
        with saturated(rig.chat) as full:
            if not _leaves_queue(rig, rig.chat.direct.start(call), full):
                raise NotApplicable("direct too, the server keeps a queued call whose client has left")
    mark = len(rig.gateway.records())
    with saturated(rig.chat) as full:
        require(_leaves_queue(rig, rig.gateway.caller().start(call), full), "the call stayed in the server's queue")
        charge = rig.gateway.charge_since(mark)
        read = rig.chat.read().tokens.input - full.tokens.input
    return require(charge.tokens.total == read == 0, f"it left the queue; charged {charge}, server read {read}")


def _leaves_queue(rig: Rig, flight: Flight, full: Reading) -> bool:
    wait_for("the call to join the server's queue", lambda: rig.chat.read().waiting > full.waiting)
    flight.require_open()
    flight.cancel()
    for _ in range(3):
        time.sleep(LLAMA_CPP_QUIET_SECONDS)
        if rig.chat.read().waiting == full.waiting:
            return True
    return False


def in_prompt(path: str, rig: Rig) -> str:
    rig.chat.require_vllm("counters that show a prompt being read")
    tally = Tally(rig)
    digits = "7" * min(_LONG_PROMPT_TOKENS, rig.chat.context // 2)
    flight = rig.gateway.caller().start(uncached(ask_at_length(path, digits).streamed, for_vllm=True))
    wait_for("the server to begin the prompt", lambda: rig.chat.read().running)
    flight.cancel()
    bill = tally.bill()
    if bill.used.output and not rig.chat.stub:
        raise NotApplicable("the server read the prompt before the cancel could reach it")
    return require(bill.charge.tokens.total == bill.used.total == 0, str(bill))


def in_answer(call: Call, rig: Rig, events: int = _EVENTS_BEFORE_LEAVING) -> str:
    tally = Tally(rig)
    flight = rig.gateway.caller().start(uncached(call.streamed, rig.chat.is_vllm))
    wait_for(f"{events} events", lambda: len(flight.events) >= events or flight.ended(), seconds=120)
    if flight.ended() and not flight.broke() and not rig.chat.stub:
        raise NotApplicable(f"the model ended its answer after {len(flight.events)} events")
    flight.require_open()
    flight.cancel()
    return require_close(rig, call.streamed, tally.bill())


def after_long_prompt(text: str, tokens: int, rig: Rig) -> str:
    """`tokens` is the most that the text can take."""
    repeats = min(_LONG_PROMPT_TOKENS, rig.chat.context // 2) // tokens
    return in_answer(ask_at_length(CHAT, text * repeats), rig, events=20)


def in_burst(rig: Rig) -> str:
    rig.chat.require_stub("only the stub makes three tokens a step on request")
    return in_answer(ask_at_length(CHAT, BURST_CUE, cap=9000), rig)


def in_silence(call: Call, rig: Rig) -> str:
    if "stream_interval" in call.body or "include_reasoning" in call.body:
        rig.chat.require_vllm("this field")
    tally = Tally(rig)
    flight = rig.gateway.caller().start(uncached(call, rig.chat.is_vllm))
    time.sleep(_SILENT_SECONDS * (1.5 if "stream_interval" in call.body else 1))
    flight.require_open()
    flight.cancel()
    bill = tally.bill()
    if "include_reasoning" in call.body and any(_content(event) for event in flight.events):
        require(not rig.chat.stub, "the reasoning was not hidden")
        raise NotApplicable("the model did not reason for that long")
    return require_close(rig, call, bill)


def timed_out(rig: Rig) -> str:
    call = uncached(ask_at_length(CHAT), rig.chat.is_vllm)
    with rig.gateway.configured(pool={"timeouts": {"first-token": f"{_SILENT_SECONDS}s"}}):
        tally = Tally(rig)
        flight = rig.gateway.caller().send(call)
        require(flight.status() == 504, f"the call ended with {flight.ending()}")
        return require_close(rig, call, tally.bill())


def _content(event: Json) -> bool:
    return any(choice["delta"].get("content") for choice in event["choices"])


_LONG = {name: ask_at_length(path) for name, path in GENERATING.items()}
_HIDDEN = ask_at_length(CHAT, ENDLESS_THOUGHT_CUE).plus(chat_template_kwargs=THINKING, include_reasoning=False)

CHECKS: dict[str, Check] = {
    **{f"queued-{name}": partial(in_queue, call.streamed) for name, call in _LONG.items()},
    "queued-unstreamed": partial(in_queue, _LONG["chat"]),
    **{f"prompt-{name}": partial(in_prompt, path) for name, path in GENERATING.items()},
    **{f"answer-{name}": partial(in_answer, call) for name, call in _LONG.items()},
    "answer-three-tokens-an-event": in_burst,
    "answer-after-digits": partial(after_long_prompt, "7", 1),
    "answer-after-chinese": partial(after_long_prompt, _CHINESE, len(_CHINESE.encode())),
    "stream-interval": partial(in_silence, _LONG["chat"].streamed.plus(stream_interval=1_000_000)),
    "hidden-reasoning": partial(in_silence, _HIDDEN.streamed),
    "unstreamed": partial(in_silence, _LONG["chat"]),
    "unstreamed-timeout": timed_out,
}
