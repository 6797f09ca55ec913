"""Who is fitted on and who is scored in learning curves and transfer, and from which images."""

import numpy as np
import pandas as pd
import pytest

from msiscreen.pipeline.rescoring import subsets
from msiscreen.pipeline.shares import fewer_patients, transfer_step
from msiscreen.pipeline.subjects import subjects_of
from msiscreen.study import folds
from msiscreen.study.bags import BagWriter
from msiscreen.study.errors import StudyError


def cohort(seed):
    rng = np.random.default_rng(seed)
    split = rng.choice(["cv", "test", "new", "other"], 400, p=[0.4, 0.1, 0.4, 0.1])
    fold = np.where(split == "cv", rng.integers(3, size=400).astype(str), "")
    table = pd.DataFrame({"split": split, "fold": fold, "label": 1.0 * (rng.random(400) < 0.3)})
    table.index = pd.Index([f"P{number}" for number in range(400)], name="patient")
    return table, table.index[rng.random(400) < 0.7]


@pytest.mark.parametrize("seed", range(3))
def test_transfer_scores_the_same_rest_and_never_a_patient_that_it_tuned_on(seed):
    (patients, having), shares = cohort(seed), [0.01, 0.3, 0.5]
    new, tuned, scored = set(patients.index[patients["split"] == "new"]), [], []
    for step in range(3):
        table = transfer_step(patients, "new", shares, step, [having], seed)
        assert folds.fit_names(table) == ["final"]
        tuned.append(
            set(subjects_of(table, "final", dict.fromkeys(having, ()), pd.DataFrame(), True))
        )
        learnt = set(folds.training_labels(table, "final", having).index)
        assert learnt - tuned[-1] == set(patients.index[patients["split"] == "cv"]) & set(having)
        rows = folds.predict_all("m", table, having, lambda _, some: np.zeros(len(some)))
        scored.append(set(rows["patient"]))
    assert tuned[0] < tuned[1] < tuned[2] < new
    assert len(tuned[0]) == 8, "four of each label"
    assert scored[0] == scored[1] == scored[2] == (new - tuned[2]) & set(having)


def test_a_cohort_too_small_for_transfer_is_refused():
    patients, having = cohort(0)
    with pytest.raises(StudyError, match="other has too few"):
        transfer_step(patients, "other", [0.95], 0, [having], 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_learning_curve_fits_on_nested_shares_and_scores_everyone_out_of_fold(seed):
    patients, everyone = cohort(seed)[0], cohort(seed)[0].index
    tables = [fewer_patients(patients, share, seed) for share in (0.25, 0.5)] + [patients]
    for fit in folds.fit_names(patients):
        few, more, whole = (set(folds.training_labels(own, fit, everyone).index) for own in tables)
        assert few < more < whole
        assert len(more) == pytest.approx(len(whole) / 2, abs=3)
        scored = [list(folds.scored_by(own, fit, everyone)) for own in tables]
        assert scored[0] == scored[1] == scored[2]
        assert whole.isdisjoint(scored[0])


def test_a_biopsy_is_one_square_of_one_slide_and_samples_of_tiles_are_nested(tmp_path):
    grid, slides = np.mgrid[:20, :20].reshape(2, -1) * 500.0, []
    for name in "ab":
        with BagWriter(tmp_path / name) as bag:
            bag.describe({"mpp": 0.5})
        slides.append(pd.DataFrame({"bag": str(tmp_path / name), "x": grid[0], "y": grid[1]}))
    places = pd.concat(slides, ignore_index=True)
    found = dict(subsets(places, {"tiles": [3, 10], "biopsy": [1]}, np.random.default_rng(0)))
    for draw in range(5):
        region = places.iloc[found["biopsy", "1", draw]]
        assert region["bag"].nunique() == 1
        assert 9 <= len(region) <= 25
        assert np.ptp(region[["x", "y"]].to_numpy(), axis=0).max() * 0.5 <= 1000
        assert set(found["tiles", "3", draw]) < set(found["tiles", "10", draw])
    assert len(found["tiles", "all", 0]) == 800
