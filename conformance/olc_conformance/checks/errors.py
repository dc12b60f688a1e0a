"""The SDKs raise through the gateway what they raise direct, and a caller's fault harms no one else."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from olc_conformance.caller import Flight
from olc_conformance.calls import CHAT, GENERATING, MESSAGES, RESPONSES, Call, ask, break_grammar
from olc_conformance.load import saturated
from olc_conformance.rig import Check, Rig, Tally
from olc_conformance.stubbed import QUEUE_BOUND
from olc_conformance.verdict import NotApplicable, require

_ONLY_THE_STUB_FAILS = "only the stub fails in mid-answer on request"
_ROUNDS = 30


def _too_long(path: str, rig: Rig) -> Call:
    return ask(path, " 7" * (rig.chat.context + 1))


def _bad_field(path: str, rig: Rig) -> Call:
    """llama.cpp takes a default for a number that it cannot read."""
    call = ask(path)
    prompt_field = next(iter(call.body))
    return call.plus(temperature="warm") if rig.chat.is_vllm else call.plus(**{prompt_field: True})


def _unknown_model(path: str, rig: Rig) -> Call:
    return ask(path).plus(model="no-such-model")


def _compare(rig: Rig, call: Call, *, same_message: bool = True) -> Flight:
    direct = rig.chat.direct.send(call)
    if not direct.broke():
        require(not rig.chat.stub, f"direct, {call.path} gives no error")
        raise NotApplicable(f"direct, {call.path} gives no error")
    through = rig.gateway.caller().send(call)
    require(through.ending() == direct.ending(), f"{call.path}: {through.ending()}, direct {direct.ending()}")
    if same_message:
        require(str(through.error) == str(direct.error), f"{call.path}: {through.error}, direct {direct.error}")
    return through


def refused_alike(fault: Callable[[str, Rig], Call], rig: Rig) -> str:
    tally = Tally(rig)
    calls = [fault(path, rig) for path in GENERATING.values()]
    # The gateway answers for an unknown model itself.
    flights = [
        _compare(rig, each, same_message=fault is not _unknown_model)
        for call in calls
        for each in (call, call.streamed)
    ]
    bill = tally.bill()
    return require(bill.charge.tokens.total == 0, f"{_endings(flights)}; {bill}")


def full_queue(rig: Rig) -> str:
    rig.chat.require_stub("the bound of this server's queue is not known")
    with saturated(rig.chat):
        call = ask(CHAT).times(QUEUE_BOUND)
        return _endings([_compare(rig, call), _compare(rig, call.streamed)])


def mid_stream(rig: Rig) -> str:
    rig.chat.require_stub(_ONLY_THE_STUB_FAILS)
    # On /v1/completions the grammar never binds here, as it waits for an end of reasoning.
    flights = [_compare(rig, break_grammar(path).streamed) for path in (CHAT, MESSAGES)]
    return require(all(flight.events for flight in flights), _endings(flights))


def mid_response(rig: Rig) -> str:
    """vLLM ends a failed Responses stream with no event to say so. The gateway must add one."""
    rig.chat.require_stub(_ONLY_THE_STUB_FAILS)
    call = break_grammar(RESPONSES).streamed
    direct, through = rig.chat.direct.send(call), rig.gateway.caller().send(call)
    return require(through.events and through.broke(), f"{through.ending()}; direct, {direct.ending()}")


def ejects_no_one(fault: Callable[[Rig], Call], rig: Rig) -> str:
    call = fault(rig)
    expected = rig.chat.direct.send(call).ending()
    flights = []
    with rig.gateway.configured(pool=rig.gateway.two_endpoints()):
        for _ in range(_ROUNDS):
            flights.append(rig.gateway.caller().send(call))
            up = rig.gateway.series("olc_endpoint_up", pool="chat")
            require(up == [1, 1], f"an endpoint was ejected after {_endings(flights)}")
    alike = all(flight.broke() and flight.ending() == expected for flight in flights)
    return require(alike, f"{_endings(flights)}; both endpoints stayed up")


def next_call_is_served(fault: Callable[[Rig], Call], rig: Rig) -> str:
    """A server may close its connection just after an error answer."""
    caller, served = rig.gateway.caller(), 0
    for _ in range(_ROUNDS):
        require(caller.send(fault(rig)).broke(), "the bad call gave no error")
        served += not caller.send(ask(CHAT, cap=1)).broke()
    return require(served == _ROUNDS, f"{served} of {_ROUNDS} calls that followed an error were served")


def _server_error(rig: Rig) -> Call:
    rig.chat.require_stub(_ONLY_THE_STUB_FAILS)
    return break_grammar(CHAT)


def _endings(flights: list[Flight]) -> str:
    return ", ".join(f"{count} of {ending}" for ending, count in Counter(each.ending() for each in flights).items())


CHECKS: dict[str, Check] = {
    "too-long": partial(refused_alike, _too_long),
    "bad-field": partial(refused_alike, _bad_field),
    "unknown-model": partial(refused_alike, _unknown_model),
    "full-queue": full_queue,
    "mid-stream": mid_stream,
    "mid-stream-responses": mid_response,
    "long-messages-eject-no-one": partial(ejects_no_one, partial(_too_long, MESSAGES)),
    "provoked-500-ejects-no-one": partial(ejects_no_one, _server_error),
    "call-after-400": partial(next_call_is_served, partial(_too_long, CHAT)),
    "call-after-500": partial(next_call_is_served, _server_error),
}
