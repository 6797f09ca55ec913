"""Reads the scores that a model fitted elsewhere gave to the study's patients."""

import pandas as pd

from msiscreen.study import columns
from msiscreen.study.cohort import Cohort
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.errors import StudyError
from msiscreen.study.patient_ids import by_patient, column_of_ids, require_joined
from msiscreen.study.spreadsheet import each, read_table


def read_scores(model: ImportedModel, id_column: str, cohort: Cohort) -> "pd.Series[float]":
    """By patient, for the included patients who have one. Other rows cannot fail."""
    table = read_table(model.scores, [id_column, "patient", model.column], model.sheet)
    key = column_of_ids(table, id_column, cohort.patients.index.tolist())
    table = by_patient(table.keeping([key, model.column]), key)
    own = require_joined(table, cohort.patients.index)
    included = set(cohort.included.tolist())
    table = table.only(each(table.rows.index.to_series(), own.get).isin(included))
    remedy = "Correct the cell, or empty it if the patient has no score."
    scores = columns.only_numbers(table, model.column, remedy)
    texts = table.column(model.column)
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
