"""Builds the cohort from the patient tables: who is in, their labels and their columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from msiscreen.study import columns, levels
from msiscreen.study.config.sources import TableSource
from msiscreen.study.config.study import COHORT_COLUMNS, Config
from msiscreen.study.errors import Mistakes, StudyError, some, suggest
from msiscreen.study.filters import absent_values, matches
from msiscreen.study.labels import read_labels
from msiscreen.study.patient_ids import by_patient, column_of_ids, join_ids
from msiscreen.study.spreadsheet import Table, header_key, read_table
from msiscreen.study.values import fold

# Never features, since the study's own tables use these names.
RESERVED = ("split", "fold", *COHORT_COLUMNS)


@dataclass(frozen=True)
class Cohort:
    """All frames are indexed by patient, in sorted order.

    `patients` has everyone: `external` and `left_out` (text, or empty), `site` and, in `labels`,
    each target as 1, 0 or NaN. `rows` has each table source's columns.
    """

    patients: pd.DataFrame
    labels: pd.DataFrame
    rows: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)

    @property
    def included(self) -> pd.Index:
        return self.patients.index[self.patients["left_out"] == ""]

    @property
    def own(self) -> pd.Index:
        """The included patients who are in no external cohort."""
        return self.patients.index[(self.patients[["left_out", "external"]] == "").all(axis=1)]

    def development(self, target: str) -> "pd.Series[int]":
        """The labels of the patients that the split divides."""
        return self.labels[target].loc[self.own].dropna().astype(int)

    def assigned(self, target: str, split: pd.DataFrame) -> pd.DataFrame:
        """`split`, `fold` and `label` of each included patient, for one target."""
        own = self.development(target).index
        external = self.patients.loc[self.included, "external"]
        table = pd.DataFrame(
            {"split": external.replace("", "unlabelled"), "fold": ""}, dtype=object
        )
        table.loc[own, ["split", "fold"]] = split.loc[own, ["split", "fold"]]
        return table.assign(label=self.labels[target])

    def as_table(self, site: str | None) -> pd.DataFrame:
        """The cohort as it was understood, one row a patient."""
        found = dict(self.labels.items())
        parts = {"site": self.patients[["site"]].set_axis([site], axis=1)} if site else {}
        for source, rows in [*parts.items(), *self.rows.items()]:
            for name, column in rows.reindex(self.patients.index).items():
                if name in COHORT_COLUMNS or not found.setdefault(name, column).equals(column):
                    found[f"{source}.{name}"] = column
        table = pd.DataFrame(found, index=self.patients.index)
        return table.join(self.patients[["external", "left_out"]])


def read_cohort(config: Config, mistakes: Mistakes) -> Cohort:
    """Raises if the patients cannot be told. Mistakes in single columns go to `mistakes`."""
    main = _read_patients(config, config.patients, config.sheet)
    of_filters = Mistakes()
    tables, external = _with_external(config, main, of_filters)
    patients = pd.DataFrame({"external": external, "left_out": "", "site": ""}, dtype=object)
    notes = [note for table in tables for note in table.notes]
    for exclusion in reversed(config.exclude):
        with of_filters.gather():
            chosen = pd.concat([matches(table, exclusion.where) for table in tables])
            patients.loc[chosen.index[chosen], "left_out"] = exclusion.reason
            notes += [f"exclude: {note}" for note in absent_values(main, exclusion.where)]
    if config.site:
        with mistakes.gather():
            with_site = [main, *(table for table in tables[1:] if table.header(config.site))]
            sites = columns.categories(with_site, config.site).fillna("")
            patients["site"] = sites.reindex(patients.index).fillna(patients["external"])
    cohort = Cohort(
        patients.sort_index(), pd.DataFrame(index=patients.index).sort_index(), {}, notes
    )
    if of_filters.found:
        # With no telling who is included, a left-out patient's cell would pass for a mistake.
        for message in of_filters.found:
            mistakes.add(message)
        for name in _named_columns(config):
            with mistakes.gather():
                main.verbatim(name)
        return cohort
    for name, target in config.targets.items():
        with mistakes.gather():
            found = [read_labels(table, name, target, cohort.included) for table in tables]
            cohort.labels[name] = pd.concat(found)
    defining = [name for own in config.external.values() for name in own.where or {}]
    for name, source in config.sources.items():
        if isinstance(source, TableSource):
            with mistakes.gather():
                rows = _read_source(config, name, source, tables, cohort)
                cohort.rows[name] = rows = levels.unified(rows, cohort.own)
                notes += levels.unseen(f"sources.{name}", rows, external[cohort.included], defining)
    return cohort


def _label_columns(config: Config) -> list[str]:
    return [name for target in config.targets.values() for name in target.columns]


def _named_columns(config: Config) -> Iterator[str]:
    """The columns of the patient table that the study reads."""
    yield from [config.id, *_label_columns(config), *([config.site] if config.site else [])]
    for exclusion in config.exclude:
        yield from exclusion.where
    for external in config.external.values():
        yield from (external.where or {}) if not external.patients else ()
    for source in config.sources.values():
        if isinstance(source, TableSource) and not source.file:
            yield from source.columns


def _read_patients(config: Config, path: str, sheet: str | None, also: Iterable[str] = ()) -> Table:
    table = read_table(path, [config.id, *_label_columns(config)], sheet)
    return by_patient(table.keeping([*_named_columns(config), *also]), config.id)


def _with_external(
    config: Config, main: Table, mistakes: Mistakes
) -> "tuple[list[Table], pd.Series[str]]":
    tables = [main]
    cohorts = dict.fromkeys(main.cells.index, "")
    for name, external in config.external.items():
        with mistakes.gather():
            table = main
            if external.patients:
                also = external.where or {}
                table = _read_patients(config, external.patients, external.sheet, also)
            # A misspelt hospital would otherwise slip into training.
            if absent := list(absent_values(table, external.where or {})):
                raise StudyError(*(f"external.{name}: {note}" for note in absent))
            table = table.only(matches(table, external.where or {}))
            if table.cells.empty:
                raise StudyError(f"external.{name}: no row of {table.path} passes. Check `where`.")
            taken = {fold(id_) for id_, cohort in cohorts.items() if cohort or external.patients}
            if twice := [id_ for id_ in table.cells.index if fold(id_) in taken]:
                raise StudyError(
                    f"{table.place(twice[0])}: external.{name} shares {some(twice)} with another "
                    "cohort. A patient belongs to one: change the filters, or make the IDs differ."
                )
            cohorts.update(dict.fromkeys(table.cells.index, name))
            tables += [table] if external.patients else []
    return tables, pd.Series(cohorts, dtype=object).rename_axis("patient")


def _never_features(config: Config) -> Iterator[tuple[str, str]]:
    yield config.id, "the patient ID"
    yield from [(config.site, "the site")] if config.site else []
    for name, target in config.targets.items():
        yield from ((column, f"the label of {name}") for column in [name, *target.columns])
    for column in RESERVED:
        yield column, "a name that the study's own tables use"


def _read_source(
    config: Config, name: str, source: TableSource, tables: list[Table], cohort: Cohort
) -> pd.DataFrame:
    barred = {header_key(column): role for column, role in _never_features(config)}
    names = source.columns
    included = cohort.included.astype(object)
    own_ids: dict[str, str] = {}
    if source.file:
        table = read_table(source.file, [config.id, *names], source.sheet)
        everyone = cohort.patients.index.tolist()
        key = column_of_ids(table, config.id, everyone)
        barred[header_key(key)] = "the patient ID"
        names = names or [column for column in table.headers if header_key(column) not in barred]
        table = by_patient(table.keeping([key, *names]), key)
        own_ids = join_ids(table, everyone)
        if not own_ids:
            raise StudyError(
                f"{source.file}: none of its IDs ({some(list(table.cells.index), 3)}) is in "
                f"{config.patients}. Write them the same way in both."
            )
        if not names:
            raise StudyError(f"{source.file}: it has no column that a model may use. Add one.")
        cohort.notes.extend(table.notes)
        tables = [table.only(table.rows.index.to_series().map(own_ids).notna())]
        kept = set(included.tolist())
        included = pd.Index([id_ for id_, own in own_ids.items() if own in kept], dtype=object)
    mistakes, found, headers = Mistakes(), {}, set[str]()
    as_category = {header_key(column) for column in source.categories}
    for column in source.categories:
        if header_key(column) not in map(header_key, names):
            hint = suggest(column, names)
            mistakes.add(f"sources.{name}.categories: '{column}' is not among its columns. {hint}")
    mistakes.raise_any()
    for column in names:
        if role := barred.get(header_key(column)):
            mistakes.add(f"sources.{name}: '{column}' is {role}. Remove it from `columns`.")
            continue
        with mistakes.gather():
            if (header := tables[0].header(column)) in headers:
                raise StudyError(f"sources.{name}.columns: '{column}' is listed twice. Remove one.")
            headers.add(header or column)
            found[column] = columns.feature(
                tables, column, included, header_key(column) in as_category
            )
    mistakes.raise_any()
    return pd.DataFrame(found).rename(index=own_ids).dropna(how="all").sort_index()
