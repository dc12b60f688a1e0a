"""Load from GuideLLM."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from olc_conformance.calls import Json
from olc_conformance.process import Process
from olc_conformance.stubbed import CHAT_MODEL

PROMPT_TOKENS = 256
OUTPUT_TOKENS = 128

_MOST_SECONDS = 180
# Left alone it takes ten processes and polls without rest, which starves the servers on a small machine.
_ENV = {"GUIDELLM__MAX_WORKER_PROCESSES": "1", "GUIDELLM__DEFAULT_ASYNC_LOOP_SLEEP": "0.005"}


@contextmanager
def guidellm(url: str, key: str, model: str, profile: Json, directory: Path) -> Iterator[Process]:
    """Streams chat calls with made-up prompts until the block ends."""
    lengths = {"output_tokens_stdev": 32, "output_tokens_min": 64, "output_tokens_max": 2 * OUTPUT_TOKENS - 64}
    options = {
        "backend": {"kind": "openai_http", "target": url, "model": model, "api_key": key, "validate_backend": False},
        "tokenizer": {"kind": "huggingface_auto", "model": CHAT_MODEL},
        "data": {"kind": "synthetic_text", "prompt_tokens": PROMPT_TOKENS, "output_tokens": OUTPUT_TOKENS, **lengths},
        "profile": profile,
        "constraint": {"kind": "max_duration", "seconds": _MOST_SECONDS},
        "output": {"kind": "json", "path": str(directory / "guidellm.json")},
    }
    arguments = [word for name, value in options.items() for word in (f"--{name}", json.dumps(value))]
    command: list[str | Path] = [Path(sys.executable).with_name("guidellm"), "run", "--disable-progress", *arguments]
    process = Process(command, directory / "guidellm.log", _ENV)
    try:
        yield process
    finally:
        process.kill()
