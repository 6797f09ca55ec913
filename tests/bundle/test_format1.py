"""Bundles of the first format must open, and give their study's answers, in every release."""

import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from bundle.fixtures import EVERYTHING, FILES, FOLDER, LINEAR, patients, with_files

import msiscreen
from msiscreen.bundle.estimators import FORMS
from msiscreen.bundle.kinds import SCORERS
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.patients import Given, read_patients
from msiscreen.bundle.scoring import score_patients


def test_every_member_gives_the_studys_probability_from_raw_files(tmp_path):
    bundle = Opened(EVERYTHING)
    given = read_patients(bundle.manifest, Given(FOLDER / "patients.csv", FILES))
    risks = score_patients(bundle, given, tmp_path, cores=1).evidence.risks
    expected = pd.read_csv(FOLDER / "expected.csv")
    assert set(expected["model"]) == set(bundle.manifest.members)
    for patient, model, probability in expected.itertuples(index=False):
        assert risks[model][patient] == pytest.approx(probability, abs=1e-5), model


def test_the_fixture_has_each_kind_of_the_first_format():
    members = Opened(EVERYTHING).manifest.members.values()
    kinds = {"learner", "stack", "vote", "imported", "network", "encoder"}
    assert {member.kind for member in members} == kinds <= SCORERS.keys()
    learners = [own.content["learner"] for own in members if "learner" in own.content]
    forms = {"linear", "kernel", "layers", "trees", "blend"}
    assert {own["estimator"]["form"] for own in learners} == forms <= FORMS.keys()


def test_a_bundle_holds_no_id_no_path_and_no_class():
    with zipfile.ZipFile(EVERYTHING) as archive:
        text = (archive.read("bundle.json") + archive.read("card.txt")).decode()
    assert "haemoglobin" in text
    assert not [patient for patient in patients()["patient"] if f'"{patient}"' in text]
    for word in (
        "data/",
        "results/",
        ".csv",
        ".yaml",
        ".nii",
        "{patient}",
        "msiscreen.",
        "sklearn",
    ):
        assert word not in text


def test_the_card_says_what_is_kept_of_patients_and_what_is_no_guarantee():
    card = msiscreen.load(EVERYTHING).card
    for words in ("research use", "kernel keeps", "blend keeps 50 quantiles", "support vectors"):
        assert words in card
    card = msiscreen.load(LINEAR).card
    assert "support vectors" not in card
    assert "is no guarantee" in card


def test_a_patient_with_no_files_imports_nothing_heavy_and_leaves_only_the_output(tmp_path):
    with_files().to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import atexit, sys, msiscreen.cli\n"
        "heavy = {'torch', 'matplotlib', 'snakemake', 'skops', 'xgboost', 'SimpleITK', 'numba'}\n"
        "assert not {'pandas', 'numpy'} & sys.modules.keys()\n"
        "atexit.register(lambda: print('imported', sorted(heavy & sys.modules.keys())))\n"
        "msiscreen.cli.main()"
    )
    arguments = ["predict", EVERYTHING, "--patients", "new.csv", "--out", "out.csv"]
    command = [sys.executable, "-c", code, *arguments]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "For research use only.\nimported []" in printed
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "out.csv"}
    (row,) = pd.read_csv(tmp_path / "out.csv").to_dict("records")
    assert list(row)[:5] == ["patient", "probability", "call", "sources_used", "warnings"]
    assert (row["sources_used"], row["notice"]) == ("clinical+vendor", "For research use only")
