"""This checkout's gateway, in front of the servers."""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from olc_conformance.backend import Backend, Backends, Tokens
from olc_conformance.caller import Caller
from olc_conformance.calls import Json
from olc_conformance.metrics import series
from olc_conformance.process import ROOT, Process, free_port
from olc_conformance.verdict import NotApplicable, wait_for

_PRIORITIES = {"alice": "standard", "bob": "standard", "chat": "interactive", "batch": "batch"}


@dataclass(frozen=True)
class Charge:
    tokens: Tokens
    cached: int
    estimated: bool

    def __str__(self) -> str:
        return f"{self.tokens}{' (estimated)' if self.estimated else ''}"


class Gateway:
    """It runs on its defaults, but for what a check sets with `configured`."""

    def __init__(self, backends: Backends, directory: Path) -> None:
        self._backends = backends
        self._directory = directory
        self._callers: dict[tuple[str, str], Caller] = {}
        self.keys = {tenant: secrets.token_hex(16) for tenant in _PRIORITIES}
        self._listen, self._admin_listen = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.url = f"http://{self._listen}"
        self._admin = httpx.Client(base_url=f"http://{self._admin_listen}")
        self._write_file({}, [])
        keys = {f"{role.upper()}_KEY": backend.key for role, backend in backends.all().items()}
        command: list[str | Path] = [ROOT / "bin/olc", "serve", "--config", directory / "olc.yaml"]
        self.process = Process(command, directory / "gateway.log", keys)

    def await_ready(self) -> None:
        self.process.await_ready(f"http://{self._admin_listen}/health/readiness")

    def caller(self, tenant: str = "alice", backend: Backend | None = None) -> Caller:
        model = (backend or self._backends.chat).model
        return self._callers.setdefault((tenant, model), Caller(self.url, self.keys[tenant], model))

    @contextmanager
    def configured(self, pool: Json | None = None, rule: Json | None = None) -> Iterator[None]:
        """Adds settings to the chat pool, or a rule whose counters start from nothing."""
        self._reload(pool or {}, [{"name": f"check-{secrets.token_hex(4)}", **rule}] if rule else [])
        try:
            yield
        finally:
            self._reload({}, [])

    def two_endpoints(self) -> Json:
        """The chat server under two names, since failed calls never eject a pool's only endpoint."""
        url = httpx.URL(self._backends.chat.url)
        other = "localhost" if url.host == "127.0.0.1" else socket.gethostbyname(url.host)
        if other == url.host or url.scheme != "http":
            raise NotApplicable("it needs two names for the server: give an http URL with a host name")
        return {"endpoints": [str(url), str(url.copy_with(host=other))]}

    def series(self, name: str, **labels: str) -> list[float]:
        return series(self._page(), name, **labels)

    def records(self) -> list[Json]:
        """The usage log, once it has every call that has ended."""

        def whole() -> tuple[list[Json]] | None:
            page = self._page()
            log = self._directory / "usage.jsonl"
            lines = log.read_text().split("\n")[:-1] if log.exists() else []
            if sum(series(page, "olc_open_calls")) or len(lines) < sum(series(page, "olc_requests_total")):
                return None
            return ([json.loads(line) for line in lines],)

        return wait_for("the gateway to end its calls and write their records", whole)[0]

    def charge_since(self, mark: int) -> Charge:
        """The sum of the records that follow the first `mark`, of which there must be one at least."""
        records = wait_for("a usage record", lambda: self.records()[mark:])
        tokens = sum((Tokens(each["input_tokens"], each["output_tokens"]) for each in records), Tokens(0, 0))
        cached = sum(each["cached_tokens"] for each in records)
        return Charge(tokens, cached, any(each["estimated"] for each in records))

    def _page(self) -> str:
        return self._admin.get("/metrics").raise_for_status().text

    def _reload(self, pool: Json, rules: list[Json]) -> None:
        def in_force() -> list[str]:
            return [line for line in self._page().splitlines() if line.startswith("olc_config_info")]

        before = in_force()
        self._write_file(pool, rules)
        try:
            wait_for("the gateway to take its new file; see gateway.log", lambda: in_force() != before, seconds=10)
        except BaseException:
            self._write_file({}, [])
            raise

    def _write_file(self, chat_pool: Json, rules: list[Json]) -> None:
        pools = {
            role: {"endpoints": [backend.url], "models": [backend.model], "api-key": f"${{{role.upper()}_KEY}}"}
            for role, backend in self._backends.all().items()
        }
        pools["chat"] |= chat_pool
        file = {
            "listen": self._listen,
            "admin": {"listen": self._admin_listen},
            "state-dir": str(self._directory / "state"),
            "usage-log": str(self._directory / "usage.jsonl"),
            "pools": pools,
            "tenants": {name: {"keys": [key], "priority": _PRIORITIES[name]} for name, key in self.keys.items()},
        } | ({"rules": rules} if rules else {})
        (self._directory / "olc.yaml").write_text(json.dumps(file, indent=2))
