"""Chat stays in time beside a batch flood, and the server stays busy."""

import random
import secrets
import time
from datetime import datetime

from olc_conformance.caller import Flight
from olc_conformance.calls import CHAT, STORY, ask_at_length
from olc_conformance.guidellm import OUTPUT_TOKENS, PROMPT_TOKENS, guidellm
from olc_conformance.load import saturated
from olc_conformance.process import Process
from olc_conformance.rig import Check, Rig
from olc_conformance.verdict import NotApplicable, require, wait_for

_BATCH_LOAD = 3
_CHAT_LOAD = 0.4
_FIRST_TOKEN_SECONDS = 3
_TOKEN_GAP_SECONDS = 0.2
_WARM_UP_SECONDS = 10
_DIRECT_SECONDS = 15
_FLOOD_SECONDS = 45
_FEWEST_CHATS = 50
_STORY_TOKENS = 21


def chat_beside_batch(rig: Rig) -> str:
    rig.chat.require_vllm("a token counter that moves during a call")
    direct = _direct_throughput(rig)
    capacity = direct / OUTPUT_TOKENS
    if capacity * _CHAT_LOAD * _FLOOD_SECONDS < _FEWEST_CHATS and not rig.chat.stub:
        raise NotApplicable(f"at {capacity:.1f} calls a second, too few chats would run to judge 98%")

    gateway, profile = rig.gateway, {"kind": "constant", "rate": capacity * _BATCH_LOAD}
    mark = len(gateway.records())
    with guidellm(gateway.url, gateway.keys["batch"], rig.chat.model, profile, rig.directory) as flood:
        _await_load(rig, flood)
        _chat(rig, capacity * _CHAT_LOAD, _WARM_UP_SECONDS)
        began, before = time.time(), rig.chat.read().tokens
        chats = _chat(rig, capacity * _CHAT_LOAD, _FLOOD_SECONDS)
        ended, after = time.time(), rig.chat.read().tokens
        in_time = sum(_in_time(chat.join()) for chat in chats) / len(chats)
    arrivals = [datetime.fromisoformat(each["time"]) for each in gateway.records()[mark:] if each["tenant"] == "batch"]
    offered = sum(began <= arrival.timestamp() < ended for arrival in arrivals) / (ended - began) / capacity
    through = (after - before).output / (ended - began)
    figures = (
        f"batch at {offered:.1f} times capacity; {in_time:.1%} of {len(chats)} chats in time; "
        f"{through:,.0f} tokens a second, {through / direct:.1%} of direct"
    )
    return require(offered >= _BATCH_LOAD * 0.9 and in_time >= 0.98 and through >= direct * 0.9, figures)


def _direct_throughput(rig: Rig) -> float:
    """Output tokens a second, with a queue that never empties."""
    with saturated(rig.chat) as full:
        profile = {"kind": "concurrent", "streams": full.running * 2}
    with guidellm(rig.chat.url, rig.chat.key, rig.chat.model, profile, rig.directory) as load:
        _await_load(rig, load)
        time.sleep(_WARM_UP_SECONDS / 2)
        began, before = time.monotonic(), rig.chat.read().tokens
        time.sleep(_DIRECT_SECONDS)
        throughput = (rig.chat.read().tokens - before).output / (time.monotonic() - began)
    rig.chat.at_rest(seconds=30)
    return throughput


def _await_load(rig: Rig, load: Process) -> None:
    def arrived() -> int:
        require(load.running(), "GuideLLM ended; see guidellm.log")
        time.sleep(0.2)
        return rig.chat.read().running

    wait_for("GuideLLM's first call", arrived, seconds=180)


def _chat(rig: Rig, rate: float, seconds: float) -> list[Flight]:
    """Calls of the flood's size, at random moments."""
    moments = random.Random(seconds)
    began, chats = time.monotonic(), []
    for moment in sorted(moments.uniform(0, seconds) for _ in range(round(rate * seconds))):
        time.sleep(max(0, began + moment - time.monotonic()))
        prompt = f"{secrets.token_hex(4)} {STORY * (PROMPT_TOKENS // _STORY_TOKENS)}"
        chats.append(rig.gateway.caller("chat").start(ask_at_length(CHAT, prompt, OUTPUT_TOKENS).streamed))
    time.sleep(max(0, began + seconds - time.monotonic()))
    return chats


def _in_time(chat: Flight) -> bool:
    if chat.broke():
        return False
    # The first event has only the role.
    first, last = chat.arrivals[1], chat.arrivals[-1]
    return first <= _FIRST_TOKEN_SECONDS and (last - first) / (OUTPUT_TOKENS - 1) <= _TOKEN_GAP_SECONDS


CHECKS: dict[str, Check] = {"chat-beside-batch": chat_beside_batch}
