"""The gateway has decided about every field that vLLM reads."""

import re

from olc_conformance.process import ROOT
from olc_conformance.rig import Check, Rig
from olc_conformance.schema import request_fields
from olc_conformance.verdict import require

_TABLE = ROOT / "olc-filters/src/main/java/io/olc/llm/request/RequestField.java"


def all_known(rig: Rig) -> str:
    rig.chat.require_vllm("request schemas")
    routes = request_fields(backend for backend in rig.backends.all().values() if backend.is_vllm)
    declared = {field for fields in routes.values() for field in fields}
    require(declared, "the server declares no request field")
    known = {name.lower() for name in re.findall(r"^    ([A-Z][A-Z0-9_]*)\(", _TABLE.read_text(), re.MULTILINE)}
    require(declared <= known, f"{_TABLE.name} lacks {', '.join(sorted(declared - known))}")
    return f"{len(declared)} fields on {len(routes)} routes, all in {_TABLE.name}"


CHECKS: dict[str, Check] = {"known": all_known}
