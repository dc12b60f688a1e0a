"""Takes the steps that vLLM's scheduler plans: sleeps for as long as a GPU would, and returns scripted tokens."""

import time
import zlib
from dataclasses import dataclass

import torch
from transformers import AutoTokenizer
from vllm.v1.core.sched.output import NewRequestData, SchedulerOutput
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec, KVCacheConfig, KVCacheLayerConfig
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

from olc_conformance.stub.script import PROSE, script_for

STEP_SECONDS = 0.012
SECONDS_PER_TOKEN = 0.0001
KV_TOKENS = 131_072


@dataclass
class Sequence:
    prompt: list[int]
    opening: list[int]
    tokens_per_step: int
    produced: int


class StubWorker(WorkerBase):
    def init_device(self) -> None:
        self.sequences: dict[str, Sequence] = {}
        self.pools = self.model_config.runner_type == "pooling"
        self.scores = self.model_config.architecture.endswith("ForSequenceClassification")

    def load_model(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.model_config.tokenizer)
        self.prose: list[int] = self.tokenizer.encode(" " + PROSE)

    def get_supported_tasks(self) -> tuple[str]:
        return ("classify" if self.scores else "embed" if self.pools else "generate",)

    def get_kv_cache_layer_configs(self) -> dict[str, KVCacheLayerConfig]:
        if self.pools:
            return {}
        return {"attention": FullAttentionManager.layer_config(self._kv_spec())}

    def get_supported_kv_cache_layouts(self) -> list[str]:
        return ["LBNHC"]

    def determine_available_memory(self) -> int:
        return int(self._kv_spec().page_size_bytes * KV_TOKENS // self.cache_config.block_size)

    def initialize_from_config(self, kv_cache_config: KVCacheConfig) -> None:
        """The scheduler keeps the books of the cache, and nothing is stored in it."""

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(language_model=0, encoder=0)

    def execute_model(self, step: SchedulerOutput) -> ModelRunnerOutput:
        for finished in step.finished_req_ids:
            self.sequences.pop(finished, None)
        cached = step.scheduled_cached_reqs
        computed = dict(zip(cached.req_ids, cached.num_computed_tokens, strict=True))
        for new in step.scheduled_new_reqs:
            self.sequences[new.req_id] = self._begin(new)
            computed[new.req_id] = new.num_computed_tokens
        if step.total_num_scheduled_tokens:
            time.sleep(STEP_SECONDS + SECONDS_PER_TOKEN * step.total_num_scheduled_tokens)

        ids = list(step.num_scheduled_tokens)
        caught_up: list[Sequence | None] = []
        for request_id, scheduled in step.num_scheduled_tokens.items():
            sequence = self.sequences[request_id]
            has_read_all = computed[request_id] + scheduled >= len(sequence.prompt) + sequence.produced
            caught_up.append(sequence if has_read_all else None)
        if self.pools:
            return ModelRunnerOutput(ids, pooler_output=[self._pool(each) if each else None for each in caught_up])
        return ModelRunnerOutput(ids, sampled_token_ids=[self._sample(each) if each else [] for each in caught_up])

    def _kv_spec(self) -> AttentionSpec:
        return AttentionSpec(
            block_size=self.cache_config.block_size, num_kv_heads=1, head_size=64, dtype=torch.bfloat16
        )

    def _begin(self, request: NewRequestData) -> Sequence:
        prompt = request.prompt_token_ids
        script = script_for(self.tokenizer.decode(prompt[-256:]))
        opening = self.tokenizer.encode(script.opening)
        if not (self.pools or script.endless or request.sampling_params.ignore_eos):
            opening.append(self.tokenizer.eos_token_id)
        # A sequence that was preempted comes back as a new one, with its output so far.
        produced = len(request.prefill_token_ids) - len(prompt)
        return Sequence(prompt, opening, script.tokens_per_step, produced)

    def _sample(self, sequence: Sequence) -> list[int]:
        first, opening = sequence.produced, sequence.opening
        sequence.produced += sequence.tokens_per_step
        return [
            opening[at] if at < len(opening) else self.prose[(at - len(opening)) % len(self.prose)]
            for at in range(first, sequence.produced)
        ]

    def _pool(self, sequence: Sequence) -> torch.Tensor:
        noise = torch.Generator().manual_seed(zlib.crc32(repr(sequence.prompt).encode()))
        return torch.rand(1 if self.scores else self.model_config.get_hidden_size(), generator=noise)
