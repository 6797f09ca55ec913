"""Holds each part of a bundle to the outcome that it had for synthetic input when packed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from msiscreen.bundle import probes
from msiscreen.bundle.manifest import Manifest
from msiscreen.evaluation.risk import Floats
from msiscreen.study.errors import StudyError

# Networks and scans are allowed what another processor's order of sums can change.
RISKS, NETWORKS, FEATURES, GREY_LEVELS = 1e-7, 1e-3, 1e-3, 1.0
# A voxel on the edge of a grey level can fall either way.
STRAY_FEATURES = 0.01


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """A checksum proves nothing of a stranger's bundle, in which anything may be wrong."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (MemoryError, OSError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, StudyError) and str(error).startswith(str(path)):
            raise
        cause = " ".join(str(error).split())
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
        raise StudyError(
            f"{path} is not a bundle that this msiscreen can trust ({cause[:150]}). Upgrade "
            "msiscreen, or copy it again from its study."
        ) from None


def network_outputs(runner: Any, views: int = 1) -> Floats:
    """For the synthetic images, in float32 on the CPU, which every machine has."""
    import torch

    from msiscreen.networks.hardware import Hardware

    cpu = Hardware("cpu", torch.float32)
    images = probes.images(runner.network.blueprint["size"], views)
    outputs = cpu.infer(cpu.hold(runner.network), images)
    runner.hardware.hold(runner.network)
    return outputs.astype(np.float64)


def source_outcome(settings: dict[str, Any], scratch: Path | None = None) -> Floats:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return probes.probe_source(settings, Path(folder))


def agree(kind: str, found: Floats, stored: Floats | None) -> bool:
    """`kind` is `risks`, `network`, or that of a source."""
    if stored is None or found.shape != stored.shape:
        return False
    if kind == "radiomics":
        strays = ~np.isclose(found, stored, FEATURES, 1e-6, equal_nan=True)
        return bool(strays.sum() <= STRAY_FEATURES * strays.size)
    allowed = {"risks": RISKS, "network": NETWORKS * np.abs(stored).max(initial=1)}
    return bool((np.abs(found - stored) <= allowed.get(kind, GREY_LEVELS)).all())


def changed(path: Path, manifest: Manifest, part: str) -> StudyError:
    now = versions()
    moved = [
        f"{name}=={then}" for name, then in manifest.made_with.items() if now.get(name) != then
    ]
    remedy = f"Install {' '.join(moved)}, or run" if moved else "Run"
    return StudyError(
        f"{path}: {part} no longer gives its stored answer for a synthetic case. {remedy} its "
        "study again."
    )


def versions() -> dict[str, str]:
    from msiscreen import __version__

    names = ["numpy", "scikit-learn", "torch", "timm", "pillow", "opencv-python-headless"]
    names += ["openslide-bin", "SimpleITK", "numba"]
    return {"msiscreen": __version__, **{name: metadata.version(name) for name in names}}
