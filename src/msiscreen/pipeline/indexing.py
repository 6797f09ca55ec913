"""Jobs that record what became of each raw file, and stop a source that mostly fails."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.pipeline.preparing import read_records
from msiscreen.study.errors import StudyError, some
from msiscreen.study.index import INDEX_COLUMNS, read_index
from msiscreen.study.outputs import write_csv

log = logging.getLogger(__name__)
PROBLEM_COLUMNS = ["patient", "source", "file", "problem", "remedy"]
SHOWN = 5


def index_source(
    spec: Mapping[str, Any], shards: Sequence[Path], filtered: Mapping[str, list[str]], out: Path
) -> None:
    records = [record for shard in shards for record in read_records(shard)]
    records += [
        {"patient": patient, "file": file, "dropped": "filtered out by the manifest"}
        for patient, files in filtered.items()
        for file in files
    ]
    index = pd.DataFrame(records)
    measures = sorted(set(index.columns) - set(INDEX_COLUMNS))
    index = index.reindex(columns=[*INDEX_COLUMNS, *measures]).sort_values(["patient", "file"])
    _announce(index)
    files = index.assign(used=index["problem"].isna() & index["dropped"].isna()).groupby("patient")
    failed = (files["problem"].count() > 0) & ~files["used"].any()
    if failed.mean() > spec["max_failed"]:
        raise StudyError(
            f"sources.{spec['source']}: no file is usable for {failed.sum()} of {len(failed)} "
            f"patients ({some(list(failed.index[failed]))}). Mend the files named above, or raise "
            f"its `max_failed` from {spec['max_failed']}."
        )
    write_csv(index, out)


def _announce(index: pd.DataFrame) -> None:
    problems = index[index["problem"].notna()]
    for position, row in enumerate(problems.itertuples()):
        level = logging.WARNING if position < SHOWN else logging.DEBUG
        log.log(level, "%s (patient %s): %s %s", row.file, row.patient, row.problem, row.remedy)
    if len(problems) > SHOWN:
        log.warning("%d more files are unusable; the log names each.", len(problems) - SHOWN)
    if dropped := [f"{n} {reason}" for reason, n in index["dropped"].value_counts().items()]:
        log.info("Of %d files, dropped: %s.", len(index), ", ".join(dropped))


def list_problems(indexes: Sequence[Path], out: Path) -> None:
    tables = [read_index(path).assign(source=path.stem) for path in indexes]
    rows = [table.loc[table["problem"] != "", PROBLEM_COLUMNS] for table in tables]
    write_csv(pd.concat(rows) if rows else pd.DataFrame(columns=PROBLEM_COLUMNS), out)
