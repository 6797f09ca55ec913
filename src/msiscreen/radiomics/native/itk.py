"""Hands arrays to SimpleITK, and keeps it and BLAS to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import SimpleITK
from threadpoolctl import ThreadpoolController

from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.volume import Volume

sitk: Any = SimpleITK  # most of its functions carry no types

_thread_pools = cache(ThreadpoolController)


def to_itk(voxels: Array, grid: Volume) -> Any:
    return placed(sitk.GetImageFromArray(voxels), grid)


def placed(image: Any, grid: Volume) -> Any:
    image.SetSpacing(grid.spacing)
    image.SetOrigin(grid.origin)
    image.SetDirection(grid.direction)
    return image


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums split among threads round differently for each number of threads."""
    before = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(before)
