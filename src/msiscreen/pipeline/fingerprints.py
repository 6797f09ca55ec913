"""Digests of the code behind a rule, since Snakemake does not see a change in a library."""

import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

import yaml

from msiscreen.study.cache import digest, file_digest
from msiscreen.study.shipped import PACKAGE, SHIPPED

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
# These change no result: they word messages, keep what others made, or hold settings that a job's
# spec already has.
NEUTRAL = tuple(
    f"msiscreen.{name}"
    for name in (
        *("study.errors", "study.progress", "study.names", "study.config", "study.cache"),
        *("pipeline.job", "pipeline.isolation", "pipeline.parallel"),
    )
)
# The libraries whose version can change a result, by the name under which they are imported.
LIBRARIES = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "imblearn": "imbalanced-learn",
    "sklearn": "scikit-learn",
    "openslide": "openslide-bin",
    "pywt": "PyWavelets",
    "radiomics": "pyradiomics",
    "xgboost": "xgboost-cpu",
    **{name: name for name in ("catboost", "lightgbm", "matplotlib", "numba", "numpy", "pydicom")},
    **{name: name for name in ("scipy", "SimpleITK", "simplejpeg", "skops", "timm", "torch")},
    "torchvision": "torchvision",
}
SCRIPTS = SHIPPED / "workflow" / "scripts"
_environment = ""


def use_environment(file: Path) -> None:
    """Jobs are to run in this conda environment, so the libraries installed here do not count."""
    global _environment
    _environment = digest(yaml.safe_load(file.read_bytes()))
    code_digest.cache_clear()
    _version.cache_clear()


def loaded_libraries() -> dict[str, str | None]:
    return {name: sys.modules[name].__file__ for name in LIBRARIES if sys.modules.get(name)}


@cache
def code_digest(script: str, *entries: str) -> str:
    """Of a rule's script, the `module:function` entries that it resolves, and all they import."""
    waiting = [SCRIPTS / f"{script}.py"]
    waiting += [file for entry in entries if (file := _file(f"msiscreen.{entry.split(':')[0]}"))]
    seen, libraries = set(), set()
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            modules = _imports(file)
            libraries |= {module.split(".")[0] for module in modules} & LIBRARIES.keys()
            waiting += [own for module in modules if (own := _file(module))]
    versions = {name: _version(LIBRARIES[name]) for name in libraries}
    return digest(sorted(map(_content, seen)), versions)


def imported_by(script: str) -> set[str]:
    """The modules that a rule's script names."""
    text = (SCRIPTS / f"{script}.py").read_text(encoding="utf-8")
    return {package or module for package, _, module in _IMPORT.findall(text)}


@cache
def _imports(file: Path) -> set[str]:
    modules = set()
    for package, names, module in _IMPORT.findall(file.read_text(encoding="utf-8")):
        modules |= {package or module, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    return modules


@cache
def _file(module: str) -> Path | None:
    if not module.startswith("msiscreen.") or f"{module}.".startswith(
        tuple(f"{n}." for n in NEUTRAL)
    ):
        return None
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return next(
        (file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None
    )


_content = cache(file_digest)


@cache
def _version(distribution: str) -> str:
    """conda's build of a version has another BLAS than the wheel, and so other last bits."""
    if _environment:
        return _environment
    try:
        found = metadata.distribution(distribution)
    except metadata.PackageNotFoundError:
        return ""
    is_conda = (found.read_text("INSTALLER") or "").strip() == "conda"
    return found.version + " conda" * is_conda


def software_digest() -> str:
    """Of the whole package and its libraries."""
    return digest(
        sorted(map(_content, PACKAGE.rglob("*.py"))), [*map(_version, LIBRARIES.values())]
    )
