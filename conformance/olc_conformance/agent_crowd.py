"""Made-up coding agents. Each sends its whole conversation on every turn, through OpenAI's SDK as it comes."""

import asyncio
import random
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field

import openai
from openai.types.chat import ChatCompletionMessageParam

TURNS = 10
FIRST_TOKENS = 12_000
_TOOL_TOKENS = 100
_ANSWER_TOKENS = 24
# With shorter pauses, any queue that serves the newest call first would keep the same conversations warm.
_MEAN_PAUSE_SECONDS = 1
# Each is one token, after a space.
_WORDS = ("file", "test", "line", "code", "list", "name", "type", "call", "read", "the", "for", "not")


@dataclass
class Agent:
    """It has one task, of `TURNS` turns."""

    seed: int
    turns: int = 0
    longest_turn: float = 0
    error: openai.APIError | None = None
    _messages: list[ChatCompletionMessageParam] = field(default_factory=list)

    async def work(self, client: openai.AsyncOpenAI, model: str) -> None:
        chance = random.Random(self.seed)
        # With a beginning of its own, it finds nothing that an earlier run left in the cache.
        text = f"Task {secrets.token_hex(4)}: {' '.join(chance.choices(_WORDS, k=FIRST_TOKENS))}"
        try:
            while self.turns < TURNS:
                await asyncio.sleep(chance.uniform(0, 2 * _MEAN_PAUSE_SECONDS))
                await self._turn(client, model, text)
                text = " ".join(chance.choices(_WORDS, k=_TOOL_TOKENS))
        except openai.APIError as error:
            self.error = error

    async def _turn(self, client: openai.AsyncOpenAI, model: str, text: str) -> None:
        began = time.monotonic()
        self._messages.append({"role": "user", "content": text})
        async with await client.chat.completions.create(
            model=model, messages=self._messages, max_tokens=_ANSWER_TOKENS, stream=True
        ) as chunks:
            answer = [choice.delta.content or "" async for chunk in chunks for choice in chunk.choices]
        self._messages.append({"role": "assistant", "content": "".join(answer)})
        self.turns += 1
        self.longest_turn = max(self.longest_turn, time.monotonic() - began)


def run_agents(url: str, key: str, model: str, count: int, seconds: float) -> list[Agent]:
    """Returns when every task has ended, or the time is up."""
    agents = [Agent(seed) for seed in range(count)]

    async def run() -> None:
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key) as client:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*(agent.work(client, model) for agent in agents)), seconds)

    asyncio.run(run())
    return agents
