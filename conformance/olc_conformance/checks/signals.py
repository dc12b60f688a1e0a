"""The gateway reads the server's load as its page gives it, and an adaptive limit follows."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress

from olc_conformance.calls import CHAT, ask
from olc_conformance.load import saturated
from olc_conformance.rig import Check, Rig
from olc_conformance.verdict import Failed, require, wait_for

_AMOUNT = 16
# A rule that reads the signals also has the gateway scrape an idle pool often.
_RULE = {"limits": [{"concurrency": _AMOUNT, "adaptive": {"pool": "chat", "signal": "waiting", "target": 0.5}}]}
_KV_GROWTH_BETWEEN_SCRAPES = 0.005


def _agree(rig: Rig, load: AbstractContextManager[object]) -> str:
    figures = ""

    def same() -> bool:
        nonlocal figures
        page = rig.chat.read()
        waiting, running, kv_usage = (
            sum(rig.gateway.series("olc_endpoint_signal", pool="chat", signal=signal))
            for signal in ("waiting", "running", "kv-usage")
        )
        figures = f"gateway and page: waiting {waiting:g} and {page.waiting}, running {running:g} and {page.running}"
        if page.kv_usage is not None:
            figures += f", KV cache {kv_usage:.2%} and {page.kv_usage:.2%}"
            if not abs(kv_usage - page.kv_usage) <= min(_KV_GROWTH_BETWEEN_SCRAPES, page.kv_usage / 10):
                return False
        return (waiting, running) == (page.waiting, page.running)

    with rig.gateway.configured(rule=_RULE), load, suppress(Failed):
        wait_for("the signals to agree", same, seconds=10)
        return figures
    raise Failed(figures)


def idle(rig: Rig) -> str:
    rig.chat.at_rest()
    return _agree(rig, nullcontext())


def full(rig: Rig) -> str:
    return _agree(rig, saturated(rig.chat))


def limit_follows(rig: Rig) -> str:
    def limit() -> float:
        return sum(rig.gateway.series("olc_adaptive_limit"))

    with rig.gateway.configured(rule=_RULE):
        require(limit() == _AMOUNT, f"the limit starts at {limit():g}")
        with saturated(rig.chat):
            began = time.monotonic()
            wait_for("the limit to halve", lambda: limit() <= _AMOUNT / 2, seconds=30)
            lowered, fall = limit(), time.monotonic() - began
            flights = [rig.gateway.caller().start(ask(CHAT).streamed) for _ in range(_AMOUNT)]

            def refused() -> int:
                return sum(getattr(flight.error, "code", None) == "concurrency_limit_exceeded" for flight in flights)

            try:
                wait_for("the lowered limit to refuse calls", lambda: refused() >= _AMOUNT / 2, seconds=10)
            finally:
                for flight in flights:
                    flight.cancel()
        began = time.monotonic()
        wait_for("the limit to recover", lambda: limit() >= _AMOUNT * 0.8, seconds=60)
        return (
            f"from {_AMOUNT} to {lowered:g} in {fall:.0f} s of load, refusing {refused()} of {_AMOUNT} calls; "
            f"back to {limit():g} in {time.monotonic() - began:.0f} s"
        )


CHECKS: dict[str, Check] = {"idle": idle, "full": full, "adaptive-limit": limit_follows}
