import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from explain.synthetic_rows import table

from msiscreen.ensembles.stacking import predict_stack
from msiscreen.pipeline.rows import read_rows
from msiscreen.study.config.contradictions import contradictions
from msiscreen.study.config.study import Config
from msiscreen.study.fits import load_fit
from msiscreen.study.folds import read_patients, read_predictions
from msiscreen.tabular.storage import restored

STUDY = {
    "patients": "patients.csv",
    "targets": {"msi": {"column": "msi", "positive": [1], "negative": [0]}},
    "split": {"folds": 2},
    "sources": {"clinical": {"kind": "table", "columns": ["age", "side"]}},
    "models": {"lr": {"source": "clinical", "learner": "logistic", "grid": {"C": 1}}},
    "ensembles": {"both": {"method": "stack", "of": ["lr"], "with": "clinical", "grid": {"C": 1}}},
}


def run(folder, explain, *options):
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config" / "config.yaml").write_text(json.dumps({**STUDY, "explain": explain}))
    wanted = ["results/msi/explanations/both.json", "results/msi/apparent.csv"]
    command = [Path(sys.executable).with_name("msiscreen"), "run", folder, "--cores", "1"]
    done = subprocess.run([*command, *options, *wanted], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, (rows, labels) = tmp_path_factory.mktemp("study"), table(60)
    rows.assign(msi=labels).to_csv(folder / "patients.csv")
    run(folder, {"models": ["both"]})
    return folder


def test_a_manifest_lists_figures_that_are_saved_as_png_and_pdf(study):
    entries = json.loads((study / "results/msi/explanations/both.json").read_text())
    figures = [study / entry["figure"] for entry in entries if entry["figure"]]
    assert len(figures) == 4
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in figures)
    assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in figures)
    assert "lr risk (%)" in entries[-1]["html"]


def test_apparent_rows_are_the_final_fits_on_their_own_training_patients(study):
    results = study / "results" / "msi"
    training = read_patients(results / "patients.csv").query("split == 'cv'").index
    rows = read_rows([study / "results/features/clinical.parquet"]).loc[training]
    apparent = read_predictions(results / "apparent.csv")
    assert set(apparent["split"]) == {"apparent"}
    found = apparent.pivot(index="patient", columns="model", values="probability")
    expected = restored(load_fit(results / "models/lr/final.fit")).predict(rows)
    np.testing.assert_allclose(found["lr"], expected, rtol=1e-7)
    stacked = predict_stack(load_fit(results / "models/both/final.fit"), found, rows)
    np.testing.assert_allclose(found["both"], stacked, rtol=1e-7)


def test_changing_how_models_are_explained_fits_and_scores_nothing(study):
    planned = run(study, {"features": 3}, "--dry-run")
    assert "explain_rows" in planned
    assert not re.search(r"(fit|score)_(learner|ensemble)", planned)


def test_only_what_has_inputs_to_explain_can_be_named():
    vendor = {"scores": "vendor.csv", "column": "score", "trained_on": "other_patients"}
    study = STUDY | {
        "models": {**STUDY["models"], "vendor": vendor},
        "ensembles": {**STUDY["ensembles"], "vote": {"method": "soft", "of": ["lr", "vendor"]}},
    }
    for names, chosen in ((None, ["lr", "both"]), ("both", ["both"]), ([], [])):
        config = Config.model_validate({**study, "explain": {"models": names}})
        assert config.explain.chosen(config.models, config.ensembles) == chosen
        assert not list(contradictions(config))
    config = Config.model_validate({**study, "explain": {"models": ["vote", "vendor", "boht"]}})
    first, second, third = contradictions(config)
    assert "Name its members" in first
    assert "no inputs to explain" in second
    assert "Did you mean 'both'?" in third
