"""A server that this run starts on loopback, and ends."""

import os
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import httpx

from olc_conformance.verdict import require, wait_for

ROOT = Path(__file__).parents[2]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "VLLM_NO_USAGE_STATS": "1"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Process:
    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None) -> None:
        self._command = command
        self._log = log
        self._env = {**os.environ, **NO_TELEMETRY, **(env or {})}
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        self._alive = True

    def running(self) -> bool:
        return self._child.poll() is None

    def await_ready(self, url: str) -> None:
        def ready() -> bool:
            require(self.running(), f"the server ended; see {self._log}")
            with suppress(httpx.TransportError):
                return httpx.get(url).is_success
            return False

        wait_for(f"{url}; see {self._log}", ready, seconds=600)

    def kill(self) -> None:
        """Ends its children too, and gives none of them time to say goodbye."""
        if self._alive:
            self._alive = False
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
