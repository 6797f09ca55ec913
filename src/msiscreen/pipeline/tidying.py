"""Keeps results/ what a clean rebuild would give, and destroys nothing on the way."""

import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from msiscreen.pipeline.receipts import RECEIPTS, RESULTS, Receipt, files_of
from msiscreen.study.cache import STATE
from msiscreen.study.folders import is_clutter
from msiscreen.study.outputs import PARTIAL, discard

KEPT = Path("kept")
RETIRED = STATE / "retired"


@dataclass
class Inspection:
    """`unsound` outputs are not as their jobs left them. `foreign` files are a person's work."""

    unsound: set[str] = field(default_factory=set)
    foreign: list[str] = field(default_factory=list)


def inspect_results(receipts: Mapping[str, Receipt]) -> Inspection:
    """Snakemake sees neither a file that was cut short nor any change inside a folder."""
    found = Inspection()
    unfinished = {output for output, own in receipts.items() if own.sizes is None}
    # Outputs nest where a model's name has passed to another kind of model.
    written = {pair for own in receipts.values() for pair in (own.sizes or {}).items()}
    for output, receipt in receipts.items():
        files, ended = dict(files_of(output)), receipt.path.stat().st_mtime_ns
        found.unsound |= files.keys() - receipts.keys()
        if receipt.sizes is None:
            found.unsound.add(output)
            continue
        for path, size in receipt.sizes.items():
            status = files.get(path)
            # Snakemake dates an output afresh once its job has ended, but not the files in it.
            if (
                not status
                or status.st_size != size
                or (path != output and status.st_mtime_ns > ended)
            ):
                found.unsound.add(output)
        for path, status in files.items():
            if (path, status.st_size) in written or _is_within(path, unfinished):
                continue
            is_cut_in_cache = status.st_nlink > 1 and status.st_size < receipt.sizes.get(path, 0)
            if not is_cut_in_cache and not is_clutter(Path(path).name):
                found.foreign.append(path)
    found.foreign = sorted(set(found.foreign))
    return found


def unclaimed(receipts: Collection[str], folder: Path = RESULTS) -> Iterator[Path]:
    """The files and folders in results/ that no job has a receipt for."""
    for path in sorted(folder.glob("*")):
        if str(path) not in receipts and not is_clutter(path.name):
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from unclaimed(receipts, path)


def keep(path: str) -> Path:
    """Move a person's file out of the way of the job that would delete it."""
    first = KEPT / Path(path).relative_to(Path(path).parts[0])
    names = (first.with_stem(f"{first.stem} ({n})") if n > 1 else first for n in count(1))
    target = next(name for name in names if not os.path.lexists(name))
    _move(Path(path), target)
    return target


def sweep(
    receipts: Mapping[str, Receipt], outputs: Collection[str], logs: Collection[str]
) -> tuple[list[str], Path]:
    """Retire what jobs once made and a whole run no longer has. Gives those, and their new home."""
    home = RETIRED / time.strftime("%Y-%m-%d_%H%M%S")
    above = {str(parent) for output in outputs for parent in Path(output).parents}
    retired = []

    def retire(path: Path) -> None:
        if str(path) in above:
            for inner in list(path.iterdir()):
                retire(inner)
        elif path.exists() and not _is_within(str(path), outputs):
            discard(home / path)
            _move(path, home / path)
            retired.append(str(path))

    for output in sorted(receipts.keys() - set(outputs)):
        # A receipt is only a file, and must not be able to name one outside the results.
        if _is_under(output, RESULTS):
            retire(Path(output))
            _remove_if_empty(Path(output).parent)
        for log in set(receipts[output].logs) - set(logs):
            if _is_under(log, Path("logs")):
                discard(Path(log))
                _remove_if_empty(Path(log).parent)
        receipts[output].path.unlink()
    for folder in {*map(Path, above), RECEIPTS, STATE, Path("splits")} - {Path()}:
        for path in folder.glob(".*"):
            if PARTIAL.fullmatch(path.name):
                discard(path)
    return retired, home


def _is_within(path: str, outputs: Collection[str]) -> bool:
    return any(str(own) in outputs for own in (path, *Path(path).parents))


def _is_under(path: str, folder: Path) -> bool:
    return folder in Path(path).parents and ".." not in Path(path).parts


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)


def _remove_if_empty(folder: Path) -> None:
    for own in [folder, *folder.parents][:-2]:
        for leftover in own.glob(".*"):
            if PARTIAL.fullmatch(leftover.name):
                discard(leftover)
        with suppress(OSError):
            own.rmdir()
