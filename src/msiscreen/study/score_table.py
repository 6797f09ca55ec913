"""Reads the scores that a model fitted elsewhere gave to the study's patients."""

import pandas as pd

from msiscreen.study import columns
from msiscreen.study.cohort import Cohort
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import each, read_table


def read_scores(model: ImportedModel, id_column: str, cohort: Cohort) -> "pd.Series[float]":
    """By patient, for the included patients who have one. Other rows cannot fail."""
    table = read_table(model.scores, [id_column, "patient", model.column], model.sheet)
    key = columns.column_of_ids(table, id_column, cohort.patients.index.tolist())
    table = columns.by_patient(table.keeping([key, model.column]), key)
    own = columns.join_ids(table, cohort.patients.index)
    if not own:
        raise StudyError(
            f"{model.scores}: none of its IDs ({some(list(table.cells.index), 3)}) is a patient's "
            f"({some(list(cohort.patients.index), 3)}). Write them the same way in both tables."
        )
    included = set(cohort.included.tolist())
    table = table.only(each(table.rows.index.to_series(), own.get).isin(included))
    scores = columns.numbers(table, model.column)
    texts = table.column(model.column)
    if len(words := columns.unreadable(table, model.column, scores)):
        raise StudyError(
            f"{table.place(words.index[0])}: '{words.iloc[0]}' in '{model.column}' is not a "
            "number. Correct the cell, or empty it if the patient has no score."
        )
    if 0 < (percent := texts[scores.notna()].str.endswith("%")).sum() < len(percent):
        raise StudyError(
            f"{table.place(percent.index[percent][0])}: only some scores in '{model.column}' are "
            "percentages. Write them all on one scale."
        )
    if scores.nunique() < 2:
        raise StudyError(
            f"{model.scores}: '{model.column}' does not differ between the study's patients. "
            "Name the column of scores as `column`."
        )
    return scores.dropna().rename(index=own).rename("score").sort_index()
