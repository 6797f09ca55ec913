"""The plan of a run: all that rules need to know, as plain data that spawned jobs can read back."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import BaseModel

from msiscreen.pipeline.raw import stamps_of
from msiscreen.pipeline.settings import TissueData
from msiscreen.pipeline.survey import Survey
from msiscreen.study.cache import digest, stamp
from msiscreen.study.config.study import Config
from msiscreen.study.folds import fit_names
from msiscreen.study.items import Item

# The rough cost of one item, embedding included, from which a source's shards are counted.
SECONDS = {"endoscopy": 0.1, "tiles": 0.1, "slides": 20, "radiomics": 0.5, "features": 0.1}


class PlainTable(BaseModel):
    """A frame indexed by patient, with None for an empty cell."""

    patients: list[str]
    numbers: list[str]
    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "PlainTable":
        cells = frame.astype(object).where(frame.notna(), None)
        return cls.model_construct(
            patients=list(frame.index),
            numbers=list(frame.select_dtypes("number").columns),
            columns={str(name): column.tolist() for name, column in cells.items()},
        )

    def frame(self) -> pd.DataFrame:
        index, numbers = pd.Index(self.patients, name="patient", dtype=object), set(self.numbers)
        columns = {
            name: pd.Series(cells, index, dtype=float if name in numbers else object)
            for name, cells in self.columns.items()
        }
        return pd.DataFrame(columns, index)


class Shard(BaseModel):
    """Some patients' raw files. `stamps` changes when any of them does."""

    items: dict[str, list[Item]]
    stamps: str
    patient_stamps: dict[str, str] = {}


class Plan(BaseModel):
    config: Config
    cohort: PlainTable
    rows: dict[str, PlainTable]
    patients: dict[str, PlainTable]
    fits: dict[str, list[str]]
    settings: dict[str, dict[str, Any]]
    shards: dict[str, list[Shard]]
    filtered: dict[str, dict[str, list[str]]]
    stamps: dict[str, str]
    tissue: TissueData | None
    imported: dict[str, PlainTable]
    described: PlainTable
    subgroups: PlainTable
    named: PlainTable


def make_plan(survey: Survey) -> Plan:
    config, cohort = survey.config, survey.cohort
    included = set(cohort.included)
    stamps = {path: digest(stamp(path)) for path in config.weight_files.values()}
    if config.tissue and survey.tissue:
        tiles = [
            path for own in survey.tissue.files.values() for paths in own.values() for path in paths
        ]
        stamps["tissue"] = digest([stamp(path) for path in tiles or [str(config.tissue.model)]])
    return Plan(
        config=config,
        cohort=PlainTable.of(cohort.as_table(config.site)),
        rows={
            name: PlainTable.of(rows[rows.index.isin(included)])
            for name, rows in cohort.rows.items()
        },
        patients={target: PlainTable.of(table) for target, table in survey.patients.items()},
        fits={target: fit_names(table) for target, table in survey.patients.items()},
        settings=survey.settings,
        shards={
            name: _shards(config.sources[name].kind, _of(included, files.items))
            for name, files in survey.files.items()
        },
        filtered={name: _of(included, files.filtered) for name, files in survey.files.items()},
        stamps=stamps,
        tissue=survey.tissue,
        imported={name: PlainTable.of(own.to_frame()) for name, own in survey.imported.items()},
        described=PlainTable.of(survey.characteristics.described),
        subgroups=PlainTable.of(survey.characteristics.subgroups),
        named=PlainTable.of(survey.characteristics.named),
    )


def _of(patients: set[str], values: dict[str, Any]) -> dict[str, Any]:
    return {patient: values[patient] for patient in sorted(patients & values.keys())}


def _shards(kind: str, items: dict[str, list[Item]]) -> list[Shard]:
    """About a minute a job while that fills a workstation's cores, then half an hour a job."""
    stamps, size = {}, 0
    for patient, own in items.items():
        parts = stamps_of(kind, own)
        stamps[patient] = digest(own, parts)
        size += sum(part[1] for part in parts)
    seconds = SECONDS[kind] * sum(map(len, items.values()))
    if kind == "slides":
        # A biopsy's file is a hundredth of a resection's. Count at most a second a megabyte.
        seconds = min(seconds, size / 1e6)
    wanted = max(1, min(seconds / 10, 2), min(seconds / 60, 32), seconds / 1800)
    count = 2 ** math.ceil(math.log2(min(wanted, max(1, len(items)))))
    groups: list[dict[str, str]] = [{} for _ in range(count)]
    for patient, own_stamp in stamps.items():
        groups[int(hashlib.sha256(patient.encode()).hexdigest(), 16) % count][patient] = own_stamp
    return [
        Shard.model_construct(
            items={patient: items[patient] for patient in group},
            stamps=digest(group),
            patient_stamps=group,
        )
        for group in groups
    ]


@dataclass(frozen=True)
class Untracked:
    """A param that Snakemake neither records nor prints. Its digest is in the job's spec."""

    value: Any

    def __repr__(self) -> str:
        return "…"
