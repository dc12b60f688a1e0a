"""Tenants that share a server learn nothing of each other, and cannot steer it."""

import secrets

from olc_conformance.calls import CHAT, GENERATING, RESPONSES, STORY, Call, ask
from olc_conformance.rig import Check, Rig, Tally
from olc_conformance.verdict import NotApplicable, require

_STEERING = {"kv_transfer_params": {"do_remote_decode": False}, "vllm_xargs": {"mode": 1}, "use_beam_search": True}


def _new_prompt(path: str) -> Call:
    return ask(path, f"{secrets.token_hex(8)} {STORY * 10}", cap=1)


def _hits(rig: Rig, tenant: str, call: Call) -> int:
    tally = Tally(rig)
    rig.gateway.caller(tenant).send(call).answer()
    bill = tally.bill()
    require(bill.charge.tokens == bill.used, f"{call.path} with {bill.cached} cached: {bill}")
    # Without --enable-prompt-tokens-details, vLLM tells no one of its hits.
    if rig.chat.stub:
        require(bill.charge.cached == bill.cached, f"{call.path}: {bill.charge.cached} cached, server {bill.cached}")
    return bill.cached


def cache_is_private(rig: Rig) -> str:
    rig.chat.require_vllm("cache_salt")
    figures = []
    for name, path in GENERATING.items():
        call = _new_prompt(path)
        _, again, other = (_hits(rig, tenant, call) for tenant in ("alice", "alice", "bob"))
        figures.append(require(again and not other, f"{name} {again} and {other}"))
    return f"cache hits for the same tenant and for another: {', '.join(figures)}"


def own_salt_only_narrows(rig: Rig) -> str:
    rig.chat.require_vllm("cache_salt")
    call = _new_prompt(CHAT).plus(cache_salt="agreed")
    _, again, other = (_hits(rig, tenant, call) for tenant in ("alice", "alice", "bob"))
    resalted = _hits(rig, "alice", call.plus(cache_salt="changed"))
    figures = f"cache hits: {again} again, {other} for another tenant with that salt, {resalted} with another salt"
    return require(again and not other and not resalted, figures)


def cache_can_be_shared(rig: Rig) -> str:
    rig.chat.require_vllm("cache_salt")
    call = _new_prompt(CHAT)
    with rig.gateway.configured(pool={"share-cache": True}):
        _, other = (_hits(rig, tenant, call) for tenant in ("alice", "bob"))
    return require(other, f"{other} cache hits for another tenant")


def responses_are_private(rig: Rig) -> str:
    first = ask(RESPONSES, cap=100).plus(store=True)
    stored = rig.chat.direct.send(first).answer()[0]["id"]
    if rig.chat.direct.send(first.plus(previous_response_id=stored)).broke():
        require(not rig.chat.stub, "direct, a follow-up fails")
        raise NotApplicable("the server stores no responses")
    alice, bob = rig.gateway.caller("alice"), rig.gateway.caller("bob")
    ids = [alice.send(first).answer()[0]["id"], alice.send(first.streamed).answer()[-1]["response"]["id"]]
    for each in ids:
        alice.send(first.plus(previous_response_id=each)).answer()
    statuses = [bob.send(first.plus(previous_response_id=each)).status() or 200 for each in (*ids, stored)]
    return require(set(statuses) == {404}, f"the owner's follow-ups pass; another tenant's get {statuses}")


def steering_is_refused(rig: Rig) -> str:
    for name, value in _STEERING.items():
        flight = rig.gateway.caller().send(ask(CHAT).plus(**{name: value}))
        require(flight.status() == 400 and "allow-fields" in str(flight.error), f"{name}: {flight.ending()}")
    with rig.gateway.configured(pool={"allow-fields": ["vllm_xargs"]}):
        rig.gateway.caller().send(ask(CHAT).plus(vllm_xargs=_STEERING["vllm_xargs"])).answer()
    return f"400 for {', '.join(_STEERING)}; an allowed field passes"


CHECKS: dict[str, Check] = {
    "private-cache": cache_is_private,
    "own-salt": own_salt_only_narrows,
    "share-cache": cache_can_be_shared,
    "previous-response": responses_are_private,
    "steering-fields": steering_is_refused,
}
