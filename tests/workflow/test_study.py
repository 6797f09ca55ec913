"""A small study of clinical columns and frames, through Snakemake."""

import fcntl
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from frame_studies import CONFIG, write_study
from studies import aurocs, computed, msiscreen, snakemake, table, write_config

from msiscreen.study.fits import load_fit

THRESHOLDS = "results/msi/tables/thresholds.csv"
# The demo's tests go on to the report.
TARGETS = [THRESHOLDS, "results/problems.csv", "results/cohort.csv"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("a study (é)"))
    (study / "frames" / "P3" / "broken.jpg").write_text("no image")
    return study, snakemake(study, *TARGETS, cores=2)


@pytest.fixture
def study(finished, tmp_path):
    """A copy in another folder, so every raw file has a new stamp."""
    return shutil.copytree(finished[0], tmp_path / "copy")


def predictions(study):
    return table(study / "results" / "msi" / "predictions.csv")


def files_in(folder):
    found = (path for path in folder.rglob("*") if ".snakemake" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in found if path.is_file()}


def test_every_patient_with_data_is_scored_once_by_each_model(finished):
    study, _ = finished
    rows, cohort = predictions(study), table(study / "results" / "cohort.csv")
    assert list(rows) == ["patient", "model", "split", "fold", "label", "probability"]
    assert set(rows["split"]) == {"cv", "test", "harbour", "unlabelled"}
    assert not rows.duplicated(["patient", "model"]).any()
    scored = rows.groupby("model")["patient"].agg(set)
    included = set(cohort.loc[cohort["left_out"].isna(), "patient"])
    with_frames = {id_ for id_ in included if any((study / "frames" / id_).iterdir())}
    assert len(with_frames) < len(included) < len(cohort)
    assert scored["lr"] == scored["vote"] == scored["stack"] == scored["vote+lr+tuned"] == included
    assert scored["tuned"] == scored["frozen"] == scored["vote+frozen+tuned"] == with_frames
    assert aurocs(study)["stack", "cv"] > 0.7


def test_frame_scores_are_kept_and_pool_to_the_patients_probability(finished):
    folder = finished[0] / "results" / "msi"
    frames = table(folder / "image_scores" / "tuned.csv").query("split == 'test'")
    mean = frames.groupby("patient")["score"].mean()
    risk = load_fit(folder / "models" / "tuned" / "final.fit").facts["risk"]
    expected = 1 / (
        1 + np.exp(-risk["intercept"] - risk["slope"] * np.log((mean + 1e-4) / (1 - mean + 1e-4)))
    )
    own = predictions(finished[0]).query("model == 'tuned'").set_index("patient")["probability"]
    np.testing.assert_allclose(own[mean.index], expected, atol=1e-4)


def test_an_unreadable_frame_is_a_problem_row_and_a_line_on_the_terminal(finished):
    study, terminal = finished
    problems = table(study / "results" / "problems.csv")
    assert problems[["patient", "source", "file"]].to_numpy().tolist() == [
        ["P3", "frames", "frames/P3/broken.jpg"]
    ]
    assert "frames/P3/broken.jpg (patient P3)" in terminal
    assert "Not used: 1 file. results/problems.csv" in terminal


def test_a_second_run_does_nothing_even_if_the_table_is_saved_again(finished):
    study, _ = finished
    rows = pd.read_csv(study / "patients.csv", dtype=str)
    rows[::-1].assign(remark="new").to_csv(study / "patients.csv", index=False, sep=";")
    before = files_in(study / "results") | files_in(study / "splits")
    terminal = snakemake(study, *TARGETS)
    assert "Nothing to be done" in terminal
    assert "Computed: no image, no fit." in terminal
    assert files_in(study / "results") | files_in(study / "splits") == before
    rows.to_csv(study / "patients.csv", index=False)


def flip_held_out_labels(study):
    held_out = predictions(study).query("split in ['test', 'harbour']")["patient"]
    rows = pd.read_csv(study / "patients.csv", dtype=str).sample(frac=1, random_state=0)
    flipped = rows["msi"].map({"MSI-H": "MSS", "MSS": "MSI-H", "MSI-L": "MSI-H"})
    rows["msi"] = rows["msi"].mask(rows["patient"].isin(held_out), flipped)
    rows.to_csv(study / "patients.csv", index=False)
    return held_out


@pytest.mark.slow
def test_flipping_every_test_and_external_label_changes_no_probability(finished, study):
    before, held_out = predictions(study), flip_held_out_labels(study)
    # With nothing cached, other rows first and another number of cores.
    for folder in ("results", ".msiscreen", ".snakemake"):
        shutil.rmtree(study / folder)
    snakemake(study, THRESHOLDS, cores=1)
    after = predictions(study)
    moved = before["patient"].isin(held_out) & before["label"].notna()
    assert moved.sum() > 300
    assert (after["label"][moved] == 1 - before["label"][moved]).all()
    pd.testing.assert_frame_equal(
        after.drop(columns="label"), before.drop(columns="label"), check_exact=True
    )
    assert (study / THRESHOLDS).read_bytes() == (finished[0] / THRESHOLDS).read_bytes()


def test_a_moved_study_with_other_test_labels_and_one_other_frame_computes_only_that_frame(study):
    before = predictions(study)
    flip_held_out_labels(study)
    patient, other = before.query("model == 'tuned' and split == 'test'")["patient"].iloc[:2]
    frame = study / "frames" / patient / "0.jpg"
    frame.write_bytes((study / "frames" / other / "0.jpg").read_bytes() + b"\0")
    os.utime(frame, (0, 0))
    # As `cp -r study/*` would leave it. Snakemake alone would then trust every result.
    shutil.rmtree(study / ".snakemake")
    models = ["lr", "tuned"]
    terminal = snakemake(study, *(f"results/msi/scores/{name}.csv" for name in models))
    assert computed(terminal) == {"prepare_files": 1, "score_network": 1}
    for name in models:
        after = table(study / "results" / "msi" / "scores" / f"{name}.csv").set_index("patient")
        own = before[before["model"] == name].set_index("patient")
        changed = after["probability"] != own["probability"][after.index]
        assert list(after.index[changed]) == [patient] * (name != "lr")
        assert (after["label"] == 1 - own["label"][after.index]).any()
    assert (study / THRESHOLDS).exists(), "a run for some targets sweeps nothing"


def test_a_dry_run_and_a_check_write_nothing(study):
    for folder in ("results", "splits", ".msiscreen", "logs"):
        shutil.rmtree(study / folder)
    write_config(study, {**CONFIG, "models": {"lr": {"source": "clinical"}}, "ensembles": {}})
    before = files_in(study)
    assert "fit_learner" in snakemake(study, "--dry-run")
    assert "files matched" in msiscreen("check", study)
    assert files_in(study) == before


def test_a_config_file_replaces_the_default_one(study):
    (study / "other.yaml").write_text(
        "patients: patients.csv\nsources: {age: {kind: table, columns: age}}\n"
        "targets: {dmmr: {any_of: [MLH1, MSH2, MSH6, PMS2], positive: lost, negative: intact}}\n"
        "models: {by_age: {source: age}}\n"
    )
    jobs = snakemake(study, "--configfile", study / "other.yaml", "--dry-run", "--quiet=host")
    assert "results/dmmr/models/by_age" in jobs
    assert "results/msi" not in jobs


def test_a_second_run_at_the_same_time_is_refused(study):
    with (study / ".msiscreen" / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using this study" in snakemake(study, fails=True)


def test_all_mistakes_are_named_at_once_before_anything_is_fitted(study):
    shutil.rmtree(study / "results")
    text = (study / "patients.csv").read_text()
    (study / "patients.csv").write_text(text.replace("MSI-L", "MSI-X").replace("age", "years", 1))
    shutil.move(study / "frames", study / "elsewhere")
    terminal = snakemake(study, fails=True)
    errors = [line for line in terminal.splitlines() if line.startswith("Error: ")]
    assert len(errors) == 3
    assert all(words in terminal for words in ("'MSI-X'", "no column 'age'", "matches no patient"))
    assert not (study / "results").exists()


def test_a_source_that_fails_for_over_a_fifth_of_its_patients_stops_the_run(study):
    for frame in study.glob("frames/P?[1-3]/*.jpg"):
        frame.write_bytes(frame.read_bytes()[:900])
    for frame in study.glob("frames/P1[0-2]?/*.jpg"):
        frame.write_bytes(b"")
    terminal = snakemake(study, "results/problems.csv", fails=True)
    assert "Failed: [index_source frames] sources.frames: no file is usable for" in terminal
