import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from explain.synthetic_rows import fitted, table
from matplotlib.figure import Figure
from matplotlib.text import Text

from msiscreen.explain.cases import case_numbers
from msiscreen.explain.exhibits import Exhibits
from msiscreen.explain.rows import RowExplanations
from msiscreen.study.config.explain import Explain
from msiscreen.study.outputs import read_csv


@pytest.fixture
def drawn(monkeypatch):
    """The words of every figure, which is not rendered."""
    words = []

    def save(drawing, path, **_):
        words.extend(text.get_text() for text in drawing.findobj(Text))
        path.touch()

    monkeypatch.setattr(Figure, "savefig", save)
    return words


def explained(folder, reading, labels, held_out=()):
    patients = labels.to_frame("label").join(case_numbers(labels.index, 0))
    patients["split"] = np.where(patients.index.isin(held_out), "test", "cv")
    fits = dict.fromkeys(["0", "1", "final"], reading.model.facts)
    out = Exhibits("model", folder / "figures", folder / "tables")
    RowExplanations(reading, fits, patients, Explain(), 0, out).add_all()
    return out


def names(out):
    return {path.stem for path in out.figures.glob("*.png")}


def test_a_signature_gets_every_figure_and_none_names_a_patient(tmp_path, drawn):
    rows, labels = table(noise=4)
    rows = rows.rename(columns={"age": "=age $y$"})
    reading = fitted(rows[:80], labels[:80], select=[{"lasso": {"penalty": 0.01}}])
    out = explained(tmp_path, replace(reading, rows=rows), labels, rows.index[80:])
    shap = {"shap_bar", "shap_beeswarm", "shap_waterfall"}
    choice = {"lasso", "frequencies", "correlations", "box_plots", "tsne"}
    assert names(out) == {*shap, *choice, "nomogram"}
    assert "40 held-out patients" in out.entries[0]["caption"]
    assert {"=age $y$", "Right"} <= set(drawn)
    tables = [path.read_text() for path in out.tables.iterdir()]
    assert "ID-" not in "".join([*drawn, *tables, json.dumps(out.entries)])
    assert "\n'=age $y$," in (out.tables / "shap_bar.csv").read_text()

    values = read_csv(out.tables / "shap_values.csv").astype(float).set_index("case")
    patients = case_numbers(labels.index, 0).index[values.index.astype(int) - 1]
    risks = reading.model.predict(rows.loc[patients])
    np.testing.assert_allclose(values.sum(axis=1), np.log(risks / (1 - risks)), atol=1e-4)


def test_the_order_of_rows_changes_no_table(tmp_path, drawn):
    rows, labels = table(60, noise=5)
    reading = fitted(rows, labels, learner="svm", grid={"C": 1})
    first = explained(tmp_path / "first", reading, labels)
    second = explained(tmp_path / "second", replace(reading, rows=rows[::-1]), labels[::-1])
    for name in ("shap_values.csv", "shap_bar.csv"):
        assert (first.tables / name).read_bytes() == (second.tables / name).read_bytes()


def test_a_model_that_kept_no_column_says_so(tmp_path, drawn):
    rows, labels = table()
    out = explained(tmp_path, fitted(rows, labels, select=[{"lasso": {"penalty": 9}}]), labels)
    assert [entry["title"] for entry in out.entries] == ["Nothing to explain"]


@pytest.mark.parametrize("column", ["age", "side"])
def test_one_column_and_held_out_patients_of_one_class_are_drawn(tmp_path, drawn, column):
    rows, labels = table()
    reading = fitted(rows[[column]], labels, select=["lasso"])
    out = explained(tmp_path, reading, labels, labels.index[labels == 0][:35])
    assert {"shap_waterfall", "nomogram", "lasso"} <= names(out)
    assert not {"tsne", "correlations"} & names(out)


def test_a_column_that_the_held_out_patients_lack_is_drawn_as_missing(tmp_path, drawn):
    rows, labels = table()
    rows.loc[rows.index[80:], ["age", "side"]] = np.nan
    reading = fitted(rows[:80], labels[:80], select=[{"mrmr": 3}])
    explained(tmp_path, replace(reading, rows=rows), labels, rows.index[80:])
    assert {"age = missing", "side = missing"} <= set(drawn)


def test_case_numbers_follow_neither_the_ids_nor_the_rows():
    ids = [f"P{number:03d}" for number in range(300)]
    numbers = case_numbers(ids, 0)
    assert numbers.equals(case_numbers(ids[::-1], 0))
    assert sorted(numbers) == list(range(1, 301))
    assert abs(numbers[ids].corr(pd.Series(range(300), ids))) < 0.2
