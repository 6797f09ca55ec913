"""The columns by which the report describes patients and divides them into subgroups."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from msiscreen.study import columns, levels
from msiscreen.study.cohort import Cohort
from msiscreen.study.config.sources import TableSource
from msiscreen.study.config.study import Config
from msiscreen.study.errors import Mistakes, StudyError
from msiscreen.study.patient_ids import by_patient
from msiscreen.study.spreadsheet import Table, header_key, read_table

AGE = re.compile(r"age(?! group)(?: (?:at|in) .*| ?\(?(?:years?|yrs?|y)\)?)?")
USUAL = (AGE, re.compile("sex|gender"), re.compile("(?:(?:ajcc|uicc|tnm|tumou?r) )?stage"))
# A wider source holds measurements, such as radiomics features, and not a description.
MOST_DESCRIBED = 40


@dataclass(frozen=True)
class Characteristics:
    """All are indexed by patient, and hold numbers or categories."""

    described: pd.DataFrame = field(default_factory=pd.DataFrame)
    subgroups: pd.DataFrame = field(default_factory=pd.DataFrame)
    named: pd.DataFrame = field(default_factory=pd.DataFrame)  # by models and analyses


def clinical_sources(config: Config) -> list[str]:
    """The table sources that name a few columns."""
    return [
        name
        for name, source in config.sources.items()
        if isinstance(source, TableSource) and 0 < len(source.columns) <= MOST_DESCRIBED
    ]


def read_characteristics(config: Config, cohort: Cohort) -> Characteristics:
    """A column that the config names must be readable. Age, sex and stage are taken if they are."""
    known = {
        header_key(str(name)): column
        for rows in cohort.rows.values()
        for name, column in rows.items()
    }
    own = [
        name
        for source in clinical_sources(config)
        for name in cohort.rows.get(source, pd.DataFrame())
    ]
    named = [*config.report.columns, *config.report.subgroups, *config.named_columns]
    tables = _patient_tables(config)
    headers = [*map(str, own), *tables[0].headers]
    usual = [
        name
        for pattern in USUAL
        for name in [header for header in headers if pattern.fullmatch(header_key(header))][:1]
    ]
    mistakes = Mistakes()
    for name in [*named, *usual]:
        if header_key(name) == header_key(config.id):
            mistakes.add(f"'{name}' is the patient ID, and describes no one. Name another column.")
        elif header_key(name) not in known:
            with mistakes.gather() if name in named else suppress(StudyError):
                known[header_key(name)] = _column(tables, name, config.id, cohort)
    mistakes.raise_any()
    if config.site:
        known[header_key(config.site)] = cohort.patients["site"].replace("", None)

    def chosen(names: list[str]) -> pd.DataFrame:
        spelt = {header_key(name): name for name in names if header_key(name) in known}
        found = {name: known[key].reindex(cohort.included) for key, name in spelt.items()}
        return pd.DataFrame(found, index=cohort.included).dropna(axis=1, how="all")

    for name in config.sensitivity.correlate:
        if not pd.api.types.is_numeric_dtype(known[header_key(name)]):
            raise StudyError(f"sensitivity.correlate: '{name}' holds no numbers. Remove it.")
    whole = {name: known[header_key(name)] for name in config.named_columns}
    return Characteristics(
        chosen(config.report.columns or [*usual, *map(str, own)]),
        chosen([*filter(None, [config.site]), *usual, *config.report.subgroups]),
        pd.DataFrame(whole, index=cohort.included),
    )


def _patient_tables(config: Config) -> list[Table]:
    labels = [name for target in config.targets.values() for name in target.columns]
    others = [(own.patients, own.sheet) for own in config.external.values() if own.patients]
    files = dict.fromkeys([(config.patients, config.sheet), *others])
    return [read_table(path, [config.id, *labels], sheet) for path, sheet in files]


def _column(
    tables: list[Table], name: str, id_column: str, cohort: Cohort
) -> "pd.Series[float] | pd.Series[str]":
    having = [tables[0], *(table for table in tables[1:] if table.header(name))]
    having = [by_patient(table.keeping([id_column, name]), id_column) for table in having]
    try:
        found = columns.feature(having, name, cohort.included, as_category=False)
    except StudyError:
        # A stage of 1, 2 and 3C has no `categories:` to be listed under, since no model reads it.
        found = columns.categories(having, name)
        if found.nunique() > MOST_DESCRIBED / 2:
            raise
    return levels.unified(found[~found.index.duplicated()].to_frame(name), cohort.own)[name]
