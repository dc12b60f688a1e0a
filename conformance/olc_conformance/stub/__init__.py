"""Stands in for vLLM's GPU worker. Only vLLM's own processes load these modules."""


def platform() -> str:
    """The entry point of vLLM's platform plugins."""
    return "olc_conformance.stub.platform.StubPlatform"
