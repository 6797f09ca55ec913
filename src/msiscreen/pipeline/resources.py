"""What each job asks Snakemake for: threads, memory, run time and a GPU."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from msiscreen.pipeline.estimates import ESTIMATES, Machine
from msiscreen.pipeline.specs import Specs
from msiscreen.pipeline.workloads import Work

GPU_SPEED = 20
# Run time is the estimate times a margin, and some minutes for starting on a slow disk.
MARGIN, START = 3, 10


class Needs:
    """Gives rules their `threads` and `resources`, as functions that Snakemake calls for a job."""

    def __init__(self, specs: Specs, machine: Callable[[], Machine]) -> None:
        self._specs, self._machine = specs, machine
        self._of = cache(self._estimate)

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: self._of(rule, *wildcards.items())["threads"]

    def resources(self, rule: str) -> dict[str, Callable[..., int | str | None]]:
        def doubling(name: str) -> Callable[[Any, int], int]:
            return lambda wildcards, attempt: (
                self._of(rule, *wildcards.items())[name] << attempt - 1
            )

        def gpu(wildcards: Any) -> int:
            return self._of(rule, *wildcards.items())["gpu"]

        def devices(wildcards: Any) -> str | None:
            return (",".join(self._machine().devices) or None) if gpu(wildcards) else None

        doubled = {name: doubling(name) for name in ("mem_mb", "runtime")}
        return {**doubled, "gpu": gpu, "gpu_devices": devices}

    def _estimate(self, rule: str, *wildcards: tuple[str, str]) -> dict[str, int]:
        own, work, machine = ESTIMATES[rule], Work(self._specs, dict(wildcards)), self._machine()
        seconds, gpu = own.seconds(work), bool(machine.gpus) and own.takes_gpu(work)
        threads = max(1, min(own.threads(work, machine, seconds), machine.cores))
        processes = threads if own.forks else 1
        # Tiling stays on the CPU.
        speed = GPU_SPEED if gpu and rule != "prepare_files" else threads
        return {
            "threads": threads,
            "mem_mb": 100 * math.ceil(processes * own.megabytes(work) / 100),
            "runtime": START + math.ceil(MARGIN * seconds / speed / 60),
            "gpu": int(gpu),
        }
