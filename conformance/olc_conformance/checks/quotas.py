"""A quota stops the server's work, however a caller asks for it."""

from functools import partial

from olc_conformance.calls import CHAT, GENERATING, Call, ask_at_length, uncached
from olc_conformance.checks.cancels import require_close
from olc_conformance.rig import Check, Rig, Tally
from olc_conformance.verdict import NotApplicable, require

_MOST_OVERRUN = 1.5


def cuts_stream(call: Call, rig: Rig) -> str:
    quota = 500
    with rig.gateway.configured(rule={"limits": [{"tokens": quota, "reset": "never"}]}):
        tally = Tally(rig)
        flight = rig.gateway.caller().send(uncached(call, rig.chat.is_vllm))
        bill = tally.bill()
    if not flight.broke() and bill.used.total < quota and not rig.chat.stub:
        raise NotApplicable("the model ended its answer within the quota")
    require(flight.events and flight.broke(), f"after {len(flight.events)} events, {flight.ending()}; {bill}")
    require(bill.used.total <= quota * _MOST_OVERRUN, f"quota {quota}; {bill}")
    return f"quota {quota}, {flight.ending()}; {require_close(rig, call, bill)}"


def bounds_overrun(call: Call, parallel: int, rig: Rig) -> str:
    """Together the calls ask for several times the quota. Then one call that fits shows that the server works."""
    if call.body.get("stream"):
        rig.chat.require_vllm("counters that include a cut stream")
    quota = 600
    rule = {"per": "tenant", "limits": [{"output-tokens": quota, "reset": "never"}]}
    with rig.gateway.configured(rule=rule):
        tally = Tally(rig)
        flights = [rig.gateway.caller().start(call) for _ in range(parallel)]
        stopped = sum(flight.join().broke() for flight in flights)
        made = tally.bill().used.output
        rig.gateway.caller("bob").send(ask_at_length(CHAT, cap=5)).answer()
    figures = f"{stopped} of {parallel} refused or cut; server made {made} for a quota of {quota}"
    require(all(flight.status() in (None, 400, 429) for flight in flights), f"a call failed; {figures}")
    return require(stopped and made <= quota * _MOST_OVERRUN, figures)


CHECKS: dict[str, Check] = {
    **{f"cut-{name}": partial(cuts_stream, ask_at_length(path).streamed) for name, path in GENERATING.items()},
    "parallel-calls": partial(bounds_overrun, ask_at_length(CHAT, cap=200), 16),
    "parallel-streams": partial(bounds_overrun, ask_at_length(CHAT, cap=200).streamed, 16),
    "many-choices": partial(bounds_overrun, ask_at_length(CHAT, cap=500).times(4), 1),
}
