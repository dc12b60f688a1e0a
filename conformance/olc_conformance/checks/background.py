"""A background response is charged what the server did, whatever its client does meanwhile."""

from functools import partial

import openai

from olc_conformance.calls import RESPONSES, Call, ask_at_length, uncached
from olc_conformance.checks.cancels import require_close
from olc_conformance.rig import Check, Rig, Tally
from olc_conformance.verdict import NotApplicable, require, wait_for

_TOKENS = 200


def _in_background(cap: int) -> Call:
    return uncached(ask_at_length(RESPONSES, cap=cap), for_vllm=True).plus(background=True, store=True)


def _owner(rig: Rig) -> openai.OpenAI:
    rig.chat.require_vllm("background mode")
    if rig.chat.direct.send(_in_background(1)).broke():
        require(not rig.chat.stub, "direct, a background call fails")
        raise NotApplicable("the server stores no responses")
    return openai.OpenAI(base_url=f"{rig.gateway.url}/v1", api_key=rig.gateway.keys["alice"], max_retries=0, timeout=60)


def _require_exact(tally: Tally) -> str:
    bill = tally.bill()
    return require(bill.charge.tokens == bill.used and bill.used.output and not bill.charge.estimated, str(bill))


def queued(rig: Rig, polls: bool) -> str:
    with _owner(rig) as sdk:
        tally = Tally(rig)
        answer = rig.gateway.caller().send(_in_background(_TOKENS)).answer()[0]
        require(answer["status"] == "queued", f"the first answer is {answer['status']}")
        if polls:
            wait_for("the response to end", lambda: sdk.responses.retrieve(answer["id"]).usage)
        return _require_exact(tally)


def resumed(rig: Rig) -> str:
    with _owner(rig) as sdk:
        tally = Tally(rig)
        flight = rig.gateway.caller().start(_in_background(_TOKENS).streamed)
        wait_for("ten events", lambda: len(flight.events) >= 10)
        flight.require_open()
        flight.cancel()
        known = flight.events[0]["response"]["id"]
        rest = [event.to_dict(warnings=False) for event in sdk.responses.retrieve(known, stream=True, starting_after=9)]
        require([event["sequence_number"] for event in rest] == list(range(10, 10 + len(rest))), "events are missing")
        require(known in str(rest[-1]["response"]), "the resumed stream names another id")
        return f"{len(rest)} events resumed; {_require_exact(tally)}"


def cancelled(rig: Rig, streams: bool) -> str:
    with _owner(rig) as sdk:
        tally = Tally(rig)
        before = rig.chat.read().tokens.output
        call = _in_background(3000).plus(stream=streams)
        flight = rig.gateway.caller().start(call)
        wait_for("some output", lambda: rig.chat.read().tokens.output - before >= 2 * _TOKENS, seconds=120)
        first = flight.events[0]
        status = sdk.responses.cancel(first.get("response", first)["id"]).status
        require(status == "cancelled", f"the cancel left it {status}")
        wait_for("the client's call to end", flight.ended)
        return require_close(rig, call, tally.bill())


CHECKS: dict[str, Check] = {
    "polled": partial(queued, polls=True),
    "never-polled": partial(queued, polls=False),
    "left-and-resumed": resumed,
    "cancelled": partial(cancelled, streams=False),
    "cancelled-stream": partial(cancelled, streams=True),
}
