"""The stored form of a fit: a zip of `fit.json` and data files, with no pickle and no code."""

import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msiscreen.study.cache import Cache
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import link, replacing

FORMAT = 1
FINAL = "final"


@dataclass(frozen=True)
class StoredFit:
    """`facts` is JSON: the spec, the preprocessing settings and whatever was learnt as numbers."""

    facts: dict[str, Any]
    parts: dict[str, bytes] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        facts = json.dumps({"format": FORMAT, **self.facts}, indent=1, sort_keys=True)
        with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in {"fit.json": facts.encode(), **self.parts}.items():
                archive.writestr(zipfile.ZipInfo(name), content)

    def noting(self, **facts: Any) -> "StoredFit":
        return StoredFit({**self.facts, **facts}, self.parts)


def best_epoch(history: Sequence[Mapping[str, float]]) -> int:
    """The epoch with the least held-out loss; the last of those that tie."""
    losses = [record.get("held_out", 0) for record in history]
    return max((at for at, loss in enumerate(losses) if loss == min(losses)), default=0)


def cached_fit(key: str, fit: Callable[[], StoredFit], out: Path) -> None:
    """Put at `out` the fit stored under `key`, fitting it only if there is none."""
    stored = Cache().get(key, lambda folder: fit().save(folder / "fit")).files["fit"]
    # Links share a date. If two results were one file, Snakemake touching one would date the other.
    link(stored, out, as_copy=stored.stat().st_nlink > 1)


def load_fit(path: Path, parts: bool = True) -> StoredFit:
    try:
        with zipfile.ZipFile(path) as archive:
            facts = dict(json.loads(archive.read("fit.json")))
            names = [name for name in archive.namelist() if parts and name != "fit.json"]
            content = {name: archive.read(name) for name in names}
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise StudyError(f"{path} is damaged, or is no stored fit. Fit or copy it again.") from None
    if facts.pop("format", None) != FORMAT:
        raise StudyError(f"{path} was written by another version of msiscreen. Fit it again.")
    return StoredFit(facts, content)
