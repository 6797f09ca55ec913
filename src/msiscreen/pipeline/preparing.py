"""Jobs that turn raw files into bags or rows, a shard at a time, and index the outcome."""

import json
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msiscreen.pipeline.raw import item_digest
from msiscreen.study.cache import Cache, digest
from msiscreen.study.names import PREPARERS, resolve
from msiscreen.study.outputs import link
from msiscreen.study.progress import Progress

log = logging.getLogger(__name__)
RECORDS = "records.json"


def prepare_shard(
    spec: Mapping[str, Any], items: Mapping[str, Sequence[Mapping[str, str]]], folder: Path
) -> None:
    """Each patient is cached by content. What is stored for one is linked into `folder`."""
    settings, cache = spec["settings"], Cache()
    folder.mkdir(parents=True, exist_ok=True)
    progress, records, computed = Progress("patients", len(items)), [], 0

    def prepare(own: Sequence[Mapping[str, Path]], target: Path) -> Any:
        return resolve(PREPARERS[settings["kind"]])(own, settings, target)

    for patient, listed in items.items():
        own = [{role: Path(path) for role, path in item.items()} for item in listed]
        # In the order of their content, so that renaming a file changes nothing.
        ordered = sorted((item_digest(settings["kind"], item), at) for at, item in enumerate(own))
        key = digest(settings, spec["code"], [content for content, _ in ordered])
        entry = cache.get(key, partial(prepare, [own[at] for _, at in ordered]))
        computed += entry.is_new
        stored = {name: folder / f"{key}-{name}" for name in entry.files}
        for name, file in entry.files.items():
            link(file, stored[name])
        for (_, at), record in zip(ordered, entry.value, strict=True):
            paths = {field: str(stored[name]) for field, name in record.items() if name in stored}
            file_name = next(iter(listed[at].values()))
            records.append({"patient": patient, "file": file_name, **record, **paths})
        progress.advance()
    (folder / RECORDS).write_text(json.dumps(records))
    log.debug("%d patients computed, %d reused", computed, len(items) - computed)


def read_records(folder: Path) -> list[dict[str, Any]]:
    return list(json.loads((folder / RECORDS).read_bytes()))
