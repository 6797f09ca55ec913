"""The locked split: drawn once, stratified, and only ever added to."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from msiscreen.study.config.study import Split
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import replacing, write_csv
from msiscreen.study.site_split import place_sites
from msiscreen.study.split_file import Place, SplitFile, read_split_file
from msiscreen.study.values import fold

FORMAT = 1
# Of so many draws of test sites, the one nearest to the wanted share of both labels is kept.
SITE_DRAWS = 20


@dataclass(frozen=True)
class LockedSplit:
    """`table` has `split` and `fold` as text, by patient. `pending` is the file to be written."""

    path: Path
    table: pd.DataFrame
    record: dict[str, object]
    pending: pd.DataFrame | None

    def save(self) -> None:
        record = self.path.with_suffix(".json")
        text = json.dumps(self.record, indent=2) + "\n"
        # The record goes first: a table without one would pass for a user's own.
        if not record.is_file() or record.read_bytes() != text.encode():
            with replacing(record) as partial:
                partial.write_bytes(text.encode())
        if self.pending is None:
            return
        # Writing keeps every named column, but not a title, a footnote or the separator.
        original = self.path.with_suffix(".original.csv")
        if not self.record["drawn"] and not original.exists():
            with replacing(original) as partial:
                partial.write_bytes(self.path.read_bytes())
        write_csv(self.pending, self.path)


def shuffled(patients: Iterable[str], seed: int) -> list[str]:
    """A seeded order that depends on neither the table's order nor any library's version."""
    return sorted(patients, key=lambda id_: hashlib.sha256(f"{seed}/{fold(id_)}".encode()).digest())


def lock_split(
    path: Path, labels: "pd.Series[int]", settings: Split, sites: "pd.Series[str] | None" = None
) -> LockedSplit:
    """The stored split with any new patients added. Nothing is written until `save`."""
    # A split by patient is recorded as it was before there was any other.
    given = settings.model_dump(exclude={"by"} if settings.by == "patient" else None)
    record: dict[str, object] = {"format": FORMAT, "drawn": True, **given}
    stored = SplitFile()
    if path.is_file():
        record = _read_record(path, settings) or {**record, "drawn": False}
        stored = read_split_file(path, labels.index)
    else:
        _refuse_lookalikes(path)
    places = stored.places
    folds = sorted({int(number) for _, number in places.values() if number})
    tests = sum(side == "test" for side, _ in places.values())
    if not folds or (record["drawn"] and len(places) - tests < settings.folds):
        folds = list(range(settings.folds))
    # A user's own split keeps its own share of test patients, unless it lists only those.
    own_share = tests / len(places) if tests < len(places) else 0
    share = settings.test if record["drawn"] else own_share
    if settings.by == "site":
        patients = pd.DataFrame({"label": labels, "site": sites}, index=labels.index)
        names = set(patients["site"])
        orders = [shuffled(names, settings.seed * SITE_DRAWS + at) for at in range(SITE_DRAWS)]
        added = place_sites(path, patients, places, share, folds, orders)
    else:
        added = _place(labels, places, share, folds, settings)
    places = places | dict(sorted(added.items()))
    table = pd.DataFrame(places.values(), list(places), ["split", "fold"], dtype=object)
    return LockedSplit(path, table, record, stored.including(added) if added else None)


def _refuse_lookalikes(path: Path) -> None:
    """A user's split under a name that is nearly right would be passed over for a random one."""
    for other in sorted(path.parent.glob("*")):
        is_table = other.suffix.casefold() in (".csv", ".tsv", ".txt", ".xlsx", ".xls")
        if is_table and fold(other.stem) == fold(path.stem):
            raise StudyError(f"{other} would be ignored. Save it as {path}, or move it away.")


def _place(
    labels: "pd.Series[int]",
    places: dict[str, Place],
    share: float,
    folds: list[int],
    settings: Split,
) -> dict[str, Place]:
    """Each patient without a place goes where that patient's class is shortest."""
    label_of = dict(zip(labels.index.tolist(), labels.tolist(), strict=True))
    counts = Counter((label_of[id_], place) for id_, place in places.items() if id_ in label_of)
    sizes = Counter(label_of[id_] for id_ in places if id_ in label_of)
    test, options = ("test", ""), [("cv", str(number)) for number in folds]
    waiting = [id_ for id_ in label_of if places.get(id_, ("cv", "")) == ("cv", "")]
    added = {}
    for patient in sorted(shuffled(waiting, settings.seed), key=lambda id_: -label_of[id_]):
        label = label_of[patient]
        sizes[label] += patient not in places
        if patient not in places and counts[label, test] < math.floor(share * sizes[label] + 0.5):
            added[patient] = test
        else:
            added[patient] = min(options, key=lambda at: (counts[label, at], counts[1 - label, at]))
        counts[label, added[patient]] += 1
    return added


def _read_record(path: Path, settings: Split) -> dict[str, object] | None:
    file = path.with_suffix(".json")
    if not file.is_file():
        return None
    try:
        record = dict(json.loads(file.read_bytes()))
        if record["format"] > FORMAT:
            raise StudyError(f"{file} was written by a newer msiscreen. Upgrade msiscreen.")
        given = {"by": "patient", **record}
        was_drawn, drawn = record["drawn"], {key: given[key] for key in settings.model_dump()}
    except (ValueError, KeyError, TypeError):
        raise StudyError(f"{file} is damaged. Delete it; {path} then stands as it is.") from None
    if was_drawn and drawn != settings.model_dump():
        was = ", ".join(f"{key}: {value}" for key, value in drawn.items() if key in record)
        raise StudyError(
            f"{path} is locked: it was drawn with `split: {{{was}}}`. Put those settings back. "
            "Or delete that file to draw again, but then the test patients are no longer unseen. "
            f"If you replaced it with a split of your own, delete {file}."
        )
    return record
