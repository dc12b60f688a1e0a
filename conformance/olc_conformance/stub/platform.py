"""A device that needs no driver and no kernels."""

from typing import TYPE_CHECKING

from vllm.platforms.interface import Platform, PlatformEnum

if TYPE_CHECKING:  # vllm.config loads this module.
    from vllm.config import VllmConfig


class StubPlatform(Platform):
    _enum = PlatformEnum.OOT
    device_name = "stub"
    device_type = "cpu"

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        return cls.device_name

    @classmethod
    def check_and_update_config(cls, vllm_config: "VllmConfig") -> None:
        vllm_config.parallel_config.worker_cls = "olc_conformance.stub.worker.StubWorker"
