"""Starts vLLM's own API servers, with the stub as their worker."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from olc_conformance.backend import Backend, Backends
from olc_conformance.process import Process, free_port

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUEUE_BOUND = 256

_COMMON = "--host 127.0.0.1 --enforce-eager --no-async-scheduling --disable-uvicorn-access-log"
_MODELS = {
    "chat": f"""{CHAT_MODEL} --max-model-len 32768 --max-num-seqs 16
        --max-num-batched-tokens 2048 --max-num-queued-reqs {QUEUE_BOUND} --enable-prompt-tokens-details
        --enable-auto-tool-choice --tool-call-parser hermes
        --reasoning-parser qwen3 --default-chat-template-kwargs {{"enable_thinking":false}}""",
    "embed": "intfloat/e5-small-v2 --runner pooling",
    "score": "cross-encoder/ms-marco-MiniLM-L6-v2 --runner pooling",
}
_ENV = {
    "CUDA_VISIBLE_DEVICES": "",
    "VLLM_ALLOW_LONG_MAX_MODEL_LEN": "1",
    "VLLM_ENABLE_RESPONSES_API_STORE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
}


@contextmanager
def stubbed_vllm(logs: Path) -> Iterator[Backends]:
    vllm = Path(sys.executable).with_name("vllm")
    with ExitStack() as stack:
        started = {}
        for role, arguments in _MODELS.items():
            port = free_port()
            command = f"serve {arguments} {_COMMON} --port {port}".split()
            process = Process([vllm, *command], logs / f"vllm-{role}.log", _ENV)
            stack.callback(process.kill)
            started[f"http://127.0.0.1:{port}"] = process
        for url, process in started.items():
            process.await_ready(f"{url}/health")
        yield Backends(*(Backend(url, stub=process) for url, process in started.items()))
