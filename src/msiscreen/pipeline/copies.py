"""Looks for the same image under two patients: in raw files, and in what was prepared of them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msiscreen.audits.duplicates import (
    RawImage,
    duplicate_table,
    refuse_leaks,
    same_bytes,
    shared_by,
)
from msiscreen.pipeline.raw import parts_of
from msiscreen.study.cache import file_digest
from msiscreen.study.folds import read_patients
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import write_csv


def raw_images(source: str, kind: str, files: Iterable[tuple[str, str]]) -> list[RawImage]:
    """`files` are pairs of a patient and a path."""
    is_picture = kind in ("endoscopy", "tiles")
    return [
        RawImage(source, patient, file, tuple(parts_of(kind, Path(file))), is_picture)
        for patient, file in files
    ]


def find_duplicates(
    kinds: Mapping[str, str], indexes: Sequence[Path], patients: Sequence[Path], out: Path
) -> None:
    prepared: dict[RawImage, Hashable] = {}
    for path in indexes:
        index, kind = usable(read_index(path)), kinds[path.stem]
        images = raw_images(path.stem, kind, zip(index["patient"], index["file"], strict=True))
        for image, record in zip(images, index.to_dict("records"), strict=True):
            prepared[image] = _prepared(kind, record) or image
    groups = [*same_bytes(list(prepared)), *shared_by(prepared.__getitem__, [list(prepared)])]
    table = duplicate_table(groups)
    refuse_leaks(table, {path.parent.name: read_patients(path) for path in patients})
    write_csv(table, out)


def _prepared(kind: str, record: Mapping[Hashable, Any]) -> str | None:
    """The same for a copy with other headers or in another lossless format."""
    if kind == "endoscopy":
        return str(record["pixels"])
    file = record.get("row") or record.get("thumbnail")
    return file_digest(Path(file)) if file else None
