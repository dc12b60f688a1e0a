"""Keeps a server busy, bypassing the gateway."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from olc_conformance.backend import Backend, Reading
from olc_conformance.caller import Flight
from olc_conformance.calls import COMPLETIONS, ask_at_length
from olc_conformance.verdict import NotApplicable, wait_for

_MOST_SEQUENCES = 2048


@contextmanager
def saturated(backend: Backend) -> Iterator[Reading]:
    """Every slot is taken by a long answer, and some calls wait."""
    call = ask_at_length(COMPLETIONS, cap=min(8000, backend.context - 100)).streamed
    flights: list[Flight] = []
    sent = 0

    def all_arrived() -> Reading | None:
        for flight in flights:
            flight.require_open()
        first = backend.read()
        time.sleep(0.3)
        now = backend.read()
        return now if now.running == first.running and now.running + now.waiting >= sent else None

    try:
        reading = backend.at_rest()
        while not reading.waiting:
            if sent >= _MOST_SEQUENCES:
                raise NotApplicable(f"the server runs {sent} sequences without a queue")
            more = max(5, sent)
            flights.append(backend.direct.start(call.plus(prompt=["Count the boats:"] * more)))
            sent += more
            reading = wait_for("the server to take the load", all_arrived)
        yield reading
    finally:
        for flight in flights:
            flight.cancel()
        backend.at_rest(seconds=30)
