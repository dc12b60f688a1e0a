"""The server is killed under open calls, and started again."""

import time

from olc_conformance.calls import CHAT, GENERATING, ask, ask_at_length
from olc_conformance.rig import Check, Rig
from olc_conformance.verdict import require, wait_for


def killed_and_started(rig: Rig) -> str:
    server = rig.chat.require_stub("the run kills only a server that it started")
    caller = rig.gateway.caller()
    streams = [caller.start(ask_at_length(path).streamed) for path in GENERATING.values()]
    flights = [*streams, caller.start(ask_at_length(CHAT))]
    wait_for("every stream to be in mid-answer", lambda: all(len(stream.events) > 20 for stream in streams))
    server.kill()
    try:
        broken = sum(flight.join().broke() for flight in flights)
        meanwhile = caller.send(ask(CHAT))
    finally:
        server.start()
        server.await_ready(f"{rig.chat.url}/health")
    began = time.monotonic()
    wait_for("service to return", lambda: not caller.send(ask(CHAT)).broke(), seconds=30)
    return require(
        broken == len(flights) and meanwhile.status() in (502, 503),
        f"{broken} of {len(flights)} open calls ended in an error; {meanwhile.status()} while it was down; "
        f"served {time.monotonic() - began:.1f} s after it was back",
    )


CHECKS: dict[str, Check] = {"killed": killed_and_started}
