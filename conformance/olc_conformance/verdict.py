"""How a check ends when it does not pass."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Failed(Exception):
    """What must hold does not."""


class NotApplicable(Exception):
    """The server cannot show what the check is about."""


def require(holds: object, figures: str) -> str:
    """Returns the figures, which the table shows either way."""
    if not holds:
        raise Failed(figures)
    return figures


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 20) -> T:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        require(time.monotonic() < deadline, f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return found
