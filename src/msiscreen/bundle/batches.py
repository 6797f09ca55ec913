"""Examines many patients' files on all cores, and adds what is found to the evidence."""

import json
import multiprocessing
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.bundle.evidence import Evidence, Remark
from msiscreen.bundle.examining import Examiner
from msiscreen.bundle.looks import MEASURES
from msiscreen.bundle.manifest import Source
from msiscreen.pipeline.isolation import become_reader
from msiscreen.radiomics.feature_names import column_names
from msiscreen.study.cache import Entry
from msiscreen.study.embeddings import embedding_rows
from msiscreen.study.items import Item, SourceFiles
from msiscreen.study.progress import Progress

Task = tuple[Sequence[Item], str]
Outcome = tuple[Entry, list[str]]
# A patient's pictures, each with its caption.
Pictures = dict[str, list[tuple[Path, str]]]
SHOWN = 2
_examiner: Examiner


def examine_all(
    name: str,
    source: Source,
    examiner: Examiner,
    files: SourceFiles,
    evidence: Evidence,
    pictures: Pictures,
    cores: int | None,
) -> None:
    tasks = {patient: (items, evidence.sites[patient]) for patient, items in files.items.items()}
    found, progress = {}, Progress(f"patients of {name}", len(tasks))
    for patient, outcome in _outcomes(examiner, tasks, cores):
        progress.advance()
        if outcome is None:
            text = f"{name}: reading the files crashed, or ran out of memory"
            evidence.remarks.append(Remark([patient], text))
            continue
        entry, paths = outcome
        for text, bars in _remarks(source, tasks[patient][0], entry.value, paths):
            evidence.remarks.append(Remark([patient], f"{name}: {text}", bars))
        for file, caption in entry.value.get("pictures", []):
            pictures.setdefault(patient, []).append((entry.files[file], f"{name}: {caption}"))
        if "row" in entry.value:
            seen = entry.value.get("seen", {})
            found[patient] = {
                key: np.array(own) for key, own in {"": entry.value["row"], **seen}.items()
            }
    if not found:
        return
    patients = pd.Index(sorted(found), dtype=object)

    def stacked(key: str) -> np.ndarray:
        return np.array([found[patient][key] for patient in patients])

    if source.kind == "features":
        rows = embedding_rows(stacked(""), patients)
    else:
        parameters = examiner.settings.get("parameters")
        names = column_names(json.loads(parameters)) if parameters else MEASURES
        rows = pd.DataFrame(stacked(""), patients, names)
    evidence.rows[name] = rows.where(np.isfinite(rows))
    for scorer, _ in examiner.networks:
        evidence.seen[scorer.name] = scorer.seen_as(stacked(scorer.name), patients)


def _remarks(
    source: Source, items: Sequence[Item], found: Mapping[str, Any], paths: Sequence[str]
) -> Iterator[tuple[str, bool]]:
    """A file that is lost bars ruling out only if nothing is left of its source."""
    records, is_lost = found["records"], "row" not in found
    faults = [(path, own) for path, own in zip(paths, records, strict=True) if own["problem"]]
    for path, record in faults[:SHOWN]:
        yield f"{path}: {record['problem']} {record['remedy'].removesuffix('.')}", is_lost
    if len(faults) > SHOWN:
        yield f"{len(faults) - SHOWN} more files are unusable", is_lost
    if is_lost and (dropped := Counter(own["dropped"] for own in records if own["dropped"])):
        reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(dropped.items()))
        yield f"no image was kept ({reasons})", True
    if not found.get("is_he", True):
        yield "the images do not have the colours of H&E", True
    if source.is_outlined and not is_lost and not any("outline" in item for item in items):
        yield "the model learnt from outlined tumour, and no outline was given", True


def _outcomes(
    examiner: Examiner, tasks: Mapping[str, Task], cores: int | None
) -> Iterator[tuple[str, Outcome | None]]:
    """None for a patient whose files kill the process that reads them, also when it runs alone."""
    if examiner.networks and shutil.which("nvidia-smi"):
        # CUDA does not survive a fork.
        yield from ((patient, examiner.examine(*task)) for patient, task in tasks.items())
        return
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    waiting, workers, alone = dict(tasks), cores or usable or 1, 0
    while waiting:
        chosen = list(waiting)[: 1 if alone else None]
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(min(workers, len(chosen)), context, _start, (examiner,))
        try:
            outcomes = pool.map(_examine, [waiting[patient] for patient in chosen])
            for patient, outcome in zip(chosen, outcomes, strict=True):
                del waiting[patient]
                yield patient, outcome
        except BrokenProcessPool:
            if alone:
                del waiting[chosen[0]]
                yield chosen[0], None
            alone = 0 if alone else workers + 1
        finally:
            pool.shutdown(cancel_futures=True)
        alone = max(0, alone - 1)


def _start(examiner: Examiner) -> None:
    global _examiner
    _examiner = examiner
    threadpool_limits(1)
    become_reader()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _examine(task: Task) -> Outcome:
    return _examiner.examine(*task)
