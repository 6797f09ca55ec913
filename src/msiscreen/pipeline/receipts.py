"""What jobs leave on record: a receipt for each output, and a tally for the run's closing lines.

Each is a file of its own, which one job alone writes, so jobs on many nodes need no lock.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msiscreen.study.cache import STATE, digest
from msiscreen.study.outputs import PARTIAL, replacing

RESULTS = Path("results")
# They lie among the results, so that the two are moved, copied and deleted together.
RECEIPTS = RESULTS / ".receipts"
TALLIES = STATE / "tallies"


@dataclass(frozen=True)
class Receipt:
    """`sizes` has each file of the output, or is None until the job has ended well."""

    output: str
    rule: str
    logs: list[str]
    sizes: dict[str, int] | None = None
    keys: list[str] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return RECEIPTS / digest(self.output)

    def save(self) -> None:
        _write(self.path, vars(self))


@dataclass(frozen=True)
class Tally:
    """`failure` is the cause, in a line or a few."""

    rule: str
    label: str
    log: str
    computed: int = 0
    failure: str = ""

    def save(self) -> None:
        _write(TALLIES / digest(self.log), vars(self))


def read_receipts() -> dict[str, Receipt]:
    return {own["output"]: Receipt(**own) for own in _read(RECEIPTS)}


def read_tallies() -> list[Tally]:
    return sorted((Tally(**own) for own in _read(TALLIES)), key=lambda tally: tally.label)


def files_of(output: str) -> Iterator[tuple[str, os.stat_result]]:
    """The file itself, or those in the folder at any depth, but for hidden ones."""
    try:
        with os.scandir(output) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except NotADirectoryError:
        if Path(output).exists():
            yield output, Path(output).stat()
    except FileNotFoundError:
        return
    else:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from files_of(entry.path)
            else:
                yield entry.path, entry.stat(follow_symlinks=False)


def _write(path: Path, facts: dict[str, Any]) -> None:
    with replacing(path, durable=False) as partial:
        partial.write_text(json.dumps(facts, sort_keys=True))


def _read(folder: Path) -> Iterator[dict[str, Any]]:
    for path in folder.glob("*"):
        try:
            if not PARTIAL.fullmatch(path.name):
                yield json.loads(path.read_bytes())
        except (ValueError, FileNotFoundError):
            continue
