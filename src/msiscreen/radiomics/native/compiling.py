"""Compiles kernels once, and keeps the machine code wherever it can be written."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*signatures: str) -> Callable[[Function], Function]:
    """Compiles a function on import. Fixed signatures keep all cases on the same cached code."""

    def compile_function(function: Function) -> Function:
        jit: Any = numba.njit
        cache = _can_cache(function) or _use_temporary_cache()
        return cast(Function, jit(list(signatures), cache=cache, error_model="numpy")(function))

    return compile_function


def _can_cache(function: Callable[..., Any]) -> bool:
    """numba tries NUMBA_CACHE_DIR, then the package's folder, then the user's cache folder."""
    try:
        numba.njit(cache=True)(function)
    except RuntimeError:
        return False
    return True


def _use_temporary_cache() -> bool:
    """For a container with a read-only home. Cached code is run, so the folder must be private."""
    folder = Path(tempfile.gettempdir()) / f"msiscreen-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        return False
    vars(numba.config)["CACHE_DIR"] = str(folder)
    return True
