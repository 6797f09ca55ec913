"""Jobs that turn raw files into bags or rows, a shard at a time, and index the outcome."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msiscreen.pipeline.isolation import Crash, Worker, culprits
from msiscreen.pipeline.raw import Items, KnownDigests, Stamp, stamps_of, with_paths
from msiscreen.study.cache import Cache, Entry, digest, file_digest
from msiscreen.study.errors import StudyError, UnusableFile, some
from msiscreen.study.fits import load_fit
from msiscreen.study.names import PREPARERS, TILE_PICKER, resolve
from msiscreen.study.outputs import link
from msiscreen.study.progress import Progress

RECORDS = "records.json"
CRASHING = UnusableFile(
    "Reading the file crashes the reader, every time.",
    "Copy or export it again, if possible in another format.",
)
# If the reader crashes on every patient of a shard of this many, the files are not to blame.
MANY = 5


def prepare_shard(
    spec: Mapping[str, Any], items: Mapping[str, Items], folder: Path, tissue: Sequence[Path] = ()
) -> None:
    """Each patient is cached by content. What is stored for one is linked into `folder`."""
    kind, known = spec["settings"]["kind"], KnownDigests(folder)
    recipe = digest(spec["settings"], spec["code"], spec["precision"], *map(file_digest, tissue))
    folder.mkdir(parents=True, exist_ok=True)
    progress, records, crashed = Progress("patients", len(items)), [], 0
    with Worker(partial(_preparer, spec, tissue)) as worker:
        for patient, listed in items.items():
            stamps = stamps_of(kind, listed)
            own = _Patient(patient, kind, listed, stamps, known.of(kind, listed, stamps), worker)
            records += own.prepare(recipe, folder)
            crashed += len(own.crashing) == len(listed)
            progress.advance()
    if crashed == len(items) >= MANY:
        raise StudyError(
            f"The reader crashes on every file of {some(list(items))}. Reinstall msiscreen, or "
            "export the files in another format."
        )
    known.save()
    (folder / RECORDS).write_text(json.dumps(records))


def read_records(folder: Path) -> list[dict[str, Any]]:
    return list(json.loads((folder / RECORDS).read_bytes()))


def _preparer(spec: Mapping[str, Any], tissue: Sequence[Path]) -> Callable[[Items, Path], Any]:
    settings, prepare = spec["settings"], resolve(PREPARERS[spec["settings"]["kind"]])
    pickers = [
        resolve(TILE_PICKER)(load_fit(file), settings["keep"], spec["precision"]) for file in tissue
    ]
    return lambda items, target: prepare(with_paths(items), settings, target, *pickers)


class _Patient:
    """One patient's items, which the methods name by their positions."""

    def __init__(
        self,
        name: str,
        kind: str,
        items: Items,
        stamps: Sequence[Stamp],
        contents: Sequence[str],
        worker: Worker,
    ) -> None:
        self.name, self.kind, self.items = name, kind, items
        self.stamps, self.contents, self.worker = stamps, contents, worker
        self.crashing: list[int] = []

    def prepare(self, recipe: str, folder: Path) -> list[dict[str, Any]]:
        """A record for each file. A crash is never cached, since the machine may be behind it."""
        # In the order of their content, so that renaming a file changes nothing.
        order = sorted(range(len(self.items)), key=self.contents.__getitem__)
        records, unexplained = [], 0
        while chosen := [at for at in order if at not in self.crashing]:
            key = digest(recipe, [self.contents[at] for at in chosen])
            try:
                entry = Cache().get(key, partial(self._read, chosen))
            except Crash as crash:
                self.crashing += (found := culprits(chosen, self._crashes))
                unexplained += not found
                if unexplained > 1:
                    raise StudyError(
                        f"The reader crashes ({crash}) on the files of patient {self.name}, but "
                        "on none of them alone. Run again with more memory, or remove some."
                    ) from None
            else:
                records = self._linked(entry, chosen, folder / key)
                break
        return records + [self._record(at, CRASHING.record()) for at in self.crashing]

    def _read(self, chosen: Sequence[int], target: Path) -> Any:
        try:
            value = self.worker([self.items[at] for at in chosen], target)
        except Crash:
            # Libraries also crash on a full disk. This then raises, and no file is blamed.
            with (target / "probe").open("wb") as probe:
                probe.write(os.urandom(1 << 20))
                os.fsync(probe)
            raise
        # Otherwise what was read would be stored for good under the digest of what was there.
        if moved := set(self.stamps) ^ set(stamps_of(self.kind, self.items)):
            raise StudyError(
                f"{min(moved)[0]} (patient {self.name}) changed while it was being read. "
                "Run again once it has been copied."
            )
        return value

    def _crashes(self, chosen: Sequence[int]) -> bool:
        with Cache().scratch() as target:
            try:
                self._read(chosen, target)
            except Crash:
                return True
        return False

    def _linked(self, entry: Entry, chosen: Sequence[int], stem: Path) -> list[dict[str, Any]]:
        stored = {name: f"{stem}-{name}" for name in entry.files}
        for name, file in entry.files.items():
            link(file, Path(stored[name]))
        records = []
        for at, record in zip(chosen, entry.value, strict=True):
            for one in [record, *record.pop("others", [])]:
                paths = {field: stored[name] for field, name in one.items() if name in stored}
                records.append(self._record(at, one | paths))
        return records

    def _record(self, at: int, facts: dict[str, Any]) -> dict[str, Any]:
        raw = self.items[at][facts.pop("role", next(iter(self.items[at])))]
        return {"patient": self.name, "file": raw, **facts}
