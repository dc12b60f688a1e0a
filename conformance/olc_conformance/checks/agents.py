"""Agents whose conversations outgrow the KV cache get more done through the gateway."""

import time
from dataclasses import dataclass

from olc_conformance.agent_crowd import TURNS, Agent, run_agents
from olc_conformance.backend import Backend
from olc_conformance.rig import Check, Rig
from olc_conformance.verdict import require

# Their conversations need 1.5 times the stub's cache.
_AGENTS = 16
# Direct, the tasks would take four minutes, at a steady pace.
_DIRECT_SECONDS = 45
_MOST_GATEWAY_SECONDS = 110
# The pool's queue alone, with no turns, gives about twice the turns and a hit rate of 50%.
_LEAST_GAIN = 2.5
_LEAST_RISE_IN_HIT_RATE = 0.6


@dataclass(frozen=True)
class _Run:
    agents: list[Agent]
    seconds: float
    hit_rate: float

    @property
    def turns_a_second(self) -> float:
        return sum(agent.turns for agent in self.agents) / self.seconds

    def __str__(self) -> str:
        return f"{self.turns_a_second:.2f} turns a second and {self.hit_rate:.0%} cache hits"


def take_turns(rig: Rig) -> str:
    rig.chat.require_stub("the agents are sized for the stub's cache and speed")
    direct = _run(rig.chat, rig.chat.url, rig.chat.key, _DIRECT_SECONDS)
    through = _run(rig.chat, rig.gateway.url, rig.gateway.keys["alice"], _MOST_GATEWAY_SECONDS)
    require(direct.turns_a_second, "no turn ended direct")
    gain = through.turns_a_second / direct.turns_a_second
    finished = sum(agent.turns == TURNS for agent in through.agents)
    figures = (
        f"{gain:.1f} times the turns: {through}, direct {direct}; {finished} of {_AGENTS} tasks done in "
        f"{through.seconds:.0f} s; the longest turn took {max(agent.longest_turn for agent in through.agents):.0f} s"
    )
    more_hits = through.hit_rate >= direct.hit_rate + _LEAST_RISE_IN_HIT_RATE
    return require(finished == _AGENTS and gain >= _LEAST_GAIN and more_hits, figures)


def _run(server: Backend, url: str, key: str, most_seconds: float) -> _Run:
    before, began = server.at_rest(), time.monotonic()
    agents = run_agents(url, key, server.model, _AGENTS, most_seconds)
    seconds, after = time.monotonic() - began, server.at_rest(seconds=30)
    for agent in agents:
        require(not agent.error, f"a task failed at {url}: {agent.error!r}")
    return _Run(agents, seconds, (after.cached - before.cached) / max(1, after.queried - before.queried))


CHECKS: dict[str, Check] = {"take-turns": take_turns}
