"""Finds a workstation's GPUs, and shows each job only the one that it was given."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from msiscreen.pipeline.locks import lock_one_of

VISIBLE = "CUDA_VISIBLE_DEVICES"


def find_gpus() -> list[str]:
    """Names that CUDA takes. Asking PyTorch would cost seconds in every run."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True, check=False)
    if found.returncode:
        return []
    named = os.environ.get(VISIBLE, ",".join(found.stdout.split())).split(",")
    return [name.strip() for name in named if name.strip() not in ("", "-1")]


@contextmanager
def holding_gpu(count: int, devices: str | None) -> Iterator[None]:
    """Snakemake counts GPUs but does not say which is free. A cluster's scheduler does."""
    if not count:
        os.environ[VISIBLE] = ""
    if not count or not devices:
        yield
        return
    names = devices.split(",")
    with lock_one_of("gpu", len(names)) as number:
        os.environ[VISIBLE] = names[number]
        yield
