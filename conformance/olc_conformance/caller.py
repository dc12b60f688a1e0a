"""Sends calls through the official SDKs, which never retry here."""

import asyncio
import json
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any

import anthropic
import httpx2
import openai

from olc_conformance.calls import CHAT, COMPLETIONS, EMBEDDINGS, MESSAGES, RESPONSES, Call, Json
from olc_conformance.verdict import Failed, require

SdkError = openai.APIError | anthropic.APIError

_TIMEOUT_SECONDS = 180

# The SDKs' async clients can be cancelled at any moment, even before an answer's headers.
_LOOP = asyncio.new_event_loop()
threading.Thread(target=_LOOP.run_forever, daemon=True).start()


class Flight:
    """A call under way. `events` has a stream's events so far, or the one answer."""

    def __init__(self, send: Callable[["Flight"], Coroutine[None, None, None]]) -> None:
        self.events: list[Json] = []
        self.arrivals: list[float] = []
        self.error: SdkError | None = None
        self._began = time.monotonic()
        self._task = asyncio.run_coroutine_threadsafe(send(self), _LOOP)

    def add(self, event: Json) -> None:
        self.arrivals.append(time.monotonic() - self._began)
        self.events.append(event)

    def ended(self) -> bool:
        return self._task.done()

    def cancel(self) -> None:
        self._task.cancel()

    def join(self) -> "Flight":
        with suppress(CancelledError):
            self._task.result()
        return self

    def answer(self) -> list[Json]:
        if self.join().error:
            raise Failed(f"{self.ending()}: {self.error}")
        return self.events

    def require_open(self) -> None:
        require(not self.ended(), f"the call ended early with {self.ending()}: {self.error or ''}")

    def status(self) -> int | None:
        return getattr(self.error, "status_code", None)

    def broke(self) -> bool:
        """In a Responses stream, OpenAI's SDK hands over a failure as an event."""
        return bool(self.error) or self._last_type() in ("error", "response.failed")

    def ending(self) -> str:
        if self.error:
            return f"{type(self.error).__name__} {self.status() or ''}".strip()
        return f"the event {self._last_type()}" if self.broke() else "no error"

    def _last_type(self) -> str | None:
        return self.events[-1].get("type") if self.events else None


class Caller:
    def __init__(self, url: str, key: str, model: str) -> None:
        self._url = url
        self._key = key
        self._model = model

    def start(self, call: Call) -> Flight:
        return Flight(lambda flight: self._send(call, flight))

    def send(self, call: Call) -> Flight:
        return self.start(call).join()

    @cached_property
    def _openai(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=f"{self._url}/v1", api_key=self._key, max_retries=0, timeout=_TIMEOUT_SECONDS
        )

    @cached_property
    def _anthropic(self) -> anthropic.AsyncAnthropic:
        return anthropic.AsyncAnthropic(
            base_url=self._url, auth_token=self._key, max_retries=0, timeout=_TIMEOUT_SECONDS
        )

    async def _send(self, call: Call, flight: Flight) -> None:
        body = {"model": self._model} | call.body
        try:
            if call.path not in _ARGUMENTS or str(body.get("encoding_format")).startswith("bytes"):
                flight.add(await self._post(call.path, body))
            elif body.get("stream"):
                async with await self._create(call.path, body) as events:
                    async for event in events:
                        flight.add(event.to_dict(warnings=False))
            else:
                flight.add((await self._create(call.path, body)).to_dict(warnings=False))
        except (openai.APIError, anthropic.APIError) as error:
            flight.error = error

    async def _create(self, path: str, body: Json) -> Any:
        resource: Any = self._anthropic if path == MESSAGES else self._openai
        for name in path.removeprefix("/v1/").split("/"):
            resource = getattr(resource, name)
        named = {name: body[name] for name in ("model", "stream", *_ARGUMENTS[path]) if name in body}
        return await resource.create(**named, extra_body=body)

    async def _post(self, path: str, body: Json) -> Json:
        """For the routes and encodings that the SDKs have no method for."""
        response = await self._openai.post(path.removeprefix("/v1"), body=body, cast_to=httpx2.Response)
        if "json" in response.headers["content-type"]:
            return dict(response.json())
        return {"sha256": sha256(response.content).hexdigest(), **json.loads(response.headers.get("metadata", "{}"))}


# What each SDK method must be given by name. The other fields, vLLM's own among them, go in `extra_body`.
_ARGUMENTS = {
    CHAT: ("messages",),
    COMPLETIONS: ("prompt",),
    RESPONSES: ("input",),
    MESSAGES: ("messages", "max_tokens"),
    EMBEDDINGS: ("input", "encoding_format"),
}


def cancel_all() -> None:
    def cancel() -> None:
        for task in asyncio.all_tasks(_LOOP):
            task.cancel()

    _LOOP.call_soon_threadsafe(cancel)
