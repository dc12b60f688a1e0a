"""What a check works with, and how it compares a charge with the server's counters."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from olc_conformance.backend import Backend, Backends, Tokens
from olc_conformance.gateway import Charge, Gateway


@dataclass(frozen=True)
class Rig:
    backends: Backends
    gateway: Gateway
    directory: Path

    @property
    def chat(self) -> Backend:
        return self.backends.chat


# It returns its figures, or raises `Failed` or `NotApplicable`.
Check = Callable[[Rig], str]


@dataclass(frozen=True)
class Bill:
    charge: Charge
    used: Tokens
    cached: int

    @property
    def error(self) -> float:
        return abs(self.charge.tokens.total - self.used.total) / max(1, self.used.total)

    def __str__(self) -> str:
        gap = f", off by {self.error:.1%}" if self.error and self.used.total else ""
        return f"charged {self.charge}, server {self.used}{gap}"


class Tally:
    """Counts from now on, at the gateway and at an otherwise idle server."""

    def __init__(self, rig: Rig, backend: Backend | None = None) -> None:
        self._gateway = rig.gateway
        self._backend = backend or rig.chat
        self._before = self._backend.at_rest()
        self._mark = len(self._gateway.records())

    def bill(self) -> Bill:
        """Fails unless the server stops working."""
        charge = self._gateway.charge_since(self._mark)
        after = self._backend.at_rest()
        return Bill(charge, after.tokens - self._before.tokens, after.cached - self._before.cached)
