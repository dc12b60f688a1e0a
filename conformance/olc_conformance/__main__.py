"""The command line."""

import argparse
import os
import signal
import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatch
from pathlib import Path

import httpx

from olc_conformance import table
from olc_conformance.backend import Backend, Backends
from olc_conformance.checks import CHECKS
from olc_conformance.gateway import Gateway
from olc_conformance.process import ROOT
from olc_conformance.recording import record
from olc_conformance.rig import Rig
from olc_conformance.stubbed import stubbed_vllm
from olc_conformance.verdict import Failed


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bin/conformance",
        description="Checks the gateway against vLLM's own server, with a stub in place of the GPU worker.",
        epilog="OLC_CONFORMANCE_KEY is the API key of your own servers. The exit code is 1 if a check fails.",
        allow_abbrev=False,
    )
    parser.add_argument("--url", help="your own vLLM or llama.cpp server, which must be idle; it will be overloaded")
    parser.add_argument("--embed-url", metavar="URL", help="with --url, your server of embeddings")
    parser.add_argument("--score-url", metavar="URL", help="with --url, your server of rerank and score")
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="the checks whose names start so")
    parser.add_argument("--list", action="store_true", help="print the checks' names")
    parser.add_argument(
        "--record", action="store_true", help="record the Java tests' fixtures again, and check nothing"
    )
    return parser


def _servers(options: argparse.Namespace, directory: Path) -> AbstractContextManager[Backends]:
    if not options.url:
        return stubbed_vllm(directory)
    key = os.environ.get("OLC_CONFORMANCE_KEY", "none")
    embed, score = (Backend(url, key) if url else None for url in (options.embed_url, options.score_url))
    return nullcontext(Backends(Backend(options.url, key), embed, score))


def _describe(backend: Backend) -> str:
    if not backend.is_vllm:
        return f"llama.cpp {backend.http.get('/props').json()['build_info']} with {backend.model}"
    version = backend.http.get("/version").json()["version"]
    return f"vLLM {version} with {backend.model}" + (", its worker stubbed" if backend.stub else "")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    for start in options.only:
        if not any(fnmatch(name, f"{start}*") for name in CHECKS):
            parser.error(f"no check's name starts with {start}")
    if not options.url and (options.embed_url or options.score_url):
        parser.error("--embed-url and --score-url need --url")
    if options.url and options.record:
        parser.error("the fixtures come from the stubbed servers, so --record takes no --url")
    checks = {
        name: check for name, check in CHECKS.items() if any(fnmatch(name, f"{start}*") for start in options.only)
    }
    if options.list:
        print(*checks, sep="\n")
        return 0

    (ROOT / "target").mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix="conformance-", dir=ROOT / "target"))
    print(f"Starting; the logs are in {directory}", file=sys.stderr)
    with _servers(options, directory) as backends:
        if options.record:
            record(backends)
            return 0
        gateway = Gateway(backends, directory)
        try:
            gateway.await_ready()
            print(f"{_describe(backends.chat)}\n")
            return 0 if table.run(checks, Rig(backends, gateway, directory)) else 1
        finally:
            gateway.process.kill()


if __name__ == "__main__":
    # The servers are in sessions of their own, so they end only if this process unwinds.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except (Failed, httpx.HTTPError) as problem:
        sys.exit(f"The run could not go on: {problem}")
