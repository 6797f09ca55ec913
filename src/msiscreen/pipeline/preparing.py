"""Jobs that turn raw files into bags or rows, a shard at a time, and index the outcome."""

import json
import logging
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from msiscreen.pipeline.raw import item_digest
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.fits import load_fit
from msiscreen.study.names import PREPARERS, TILE_PICKER, resolve
from msiscreen.study.outputs import link
from msiscreen.study.progress import Progress

log = logging.getLogger(__name__)
RECORDS = "records.json"


def prepare_shard(
    spec: Mapping[str, Any],
    items: Mapping[str, Sequence[Mapping[str, str]]],
    folder: Path,
    tissue: Sequence[Path] = (),
) -> None:
    """Each patient is cached by content. What is stored for one is linked into `folder`."""
    settings, classifier = spec["settings"], [spec["precision"], *map(file_digest, tissue)]
    folder.mkdir(parents=True, exist_ok=True)
    progress, records, computed = Progress("patients", len(items)), [], 0

    @cache
    def extras() -> list[Any]:
        """The tissue classifier, loaded only once a patient needs it."""
        return [
            resolve(TILE_PICKER)(load_fit(file), settings["keep"], spec["precision"])
            for file in tissue
        ]

    def prepare(own: Sequence[Mapping[str, Path]], target: Path) -> Any:
        return resolve(PREPARERS[settings["kind"]])(own, settings, target, *extras())

    for patient, listed in items.items():
        own = [{role: Path(path) for role, path in item.items()} for item in listed]
        # In the order of their content, so that renaming a file changes nothing.
        ordered = sorted((item_digest(settings["kind"], item), at) for at, item in enumerate(own))
        key = digest(settings, spec["code"], classifier, [content for content, _ in ordered])
        entry = Cache().get(key, partial(prepare, [own[at] for _, at in ordered]))
        computed += entry.is_new
        stored = {name: folder / f"{key}-{name}" for name in entry.files}
        for name, file in entry.files.items():
            link(file, stored[name])
        for (_, at), record in zip(ordered, entry.value, strict=True):
            for one in [record, *record.pop("others", [])]:
                raw = listed[at][one.pop("role", next(iter(listed[at])))]
                paths = {field: str(stored[name]) for field, name in one.items() if name in stored}
                records.append({"patient": patient, "file": raw, **one, **paths})
        progress.advance()
    (folder / RECORDS).write_text(json.dumps(records))
    log.debug("%d patients computed, %d reused", computed, len(items) - computed)


def read_records(folder: Path) -> list[dict[str, Any]]:
    return list(json.loads((folder / RECORDS).read_bytes()))
