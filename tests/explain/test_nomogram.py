import json

import pandas as pd
import pytest
from explain.synthetic_rows import fitted, members_of, stacked, table
from shared_data import DATA, needs_shared

from msiscreen.evaluation.risk import expit
from msiscreen.explain.nomogram import nomogram


@needs_shared
def test_points_match_rms():
    expected = json.loads((DATA / "reference" / "r.json").read_text())["nomogram"]
    cohort = pd.read_csv(DATA / "clinical" / "cohorts.csv", index_col="patient").dropna()
    tcga = cohort[cohort["cohort"] == "TCGA"]
    rows, labels = tcga[list(expected["points"])], (tcga["msi"] == "MSI-H").astype(int)
    chart = nomogram(fitted(rows, labels, clip=0, grid={"C": 1e9, "tol": 1e-10}), rows.index)
    assert chart.points.keys() == expected["points"].keys()
    for name, points in expected["points"].items():
        assert dict(chart.points[name]) == pytest.approx(points, abs=1e-3)
    assert chart.points_per_logit == pytest.approx(expected["points_per_logit"], rel=1e-4)
    assert chart.logit_at_zero == pytest.approx(expected["logit_at_zero_points"], rel=1e-4)
    for risk, total in expected["total_points_at_risk"].items():
        assert chart.total_at(float(risk)) == pytest.approx(total, abs=0.02)


def risk_at(chart, **labels):
    total = sum(dict(chart.points[name])[label] for name, label in labels.items())
    return expit(chart.logit_at_zero + total / chart.points_per_logit)


def test_points_read_off_give_the_models_risk_beyond_a_fence_too():
    rows, labels = table()
    reading = fitted(rows, labels)
    chart = nomogram(reading, rows.index)
    fence = chart.points["cea"][-1][0]
    assert fence.startswith("≥")
    patient = pd.DataFrame({"age": [70.0], "cea": [900.0], "side": ["Rectum"]})
    expected = reading.model.predict(patient)[0]
    assert risk_at(chart, age="70", cea=fence, side="Rectum") == pytest.approx(expected)


def test_a_members_scale_is_in_risks():
    rows, labels = table()
    _, reading = stacked(members_of(labels)[["he"]], rows[["side"]], labels)
    members, passed = pd.DataFrame({"he": [0.2]}), pd.DataFrame({"side": ["Left"]})
    one = type(reading).of_stack(reading.model, members, passed)
    found = risk_at(nomogram(reading, rows.index), **{"he risk": "20%", "side": "Left"})
    assert found == pytest.approx(reading.model.predict(one.rows)[0])
