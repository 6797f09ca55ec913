"""The demo, run from the wheel and outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from shared_data import ROOT
from sklearn.metrics import roc_auc_score
from studies import aurocs, msiscreen, table


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder / "installed"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        terminal = msiscreen("demo", "demo", "--config", "bundles=all", cwd=folder)
    assert os.fspath(folder / "installed" / "msiscreen" / "shipped") in terminal
    assert terminal.count(f"The report is {folder / 'demo' / 'results' / 'report.html'}") == 1
    return folder / "demo"


def test_each_modality_finds_its_planted_signal_and_joining_them_helps(demo):
    areas = aurocs(demo)
    models = ["clinical_lr", "colonoscopy", "histology", "signature", "mri"]
    assert areas.loc[models, "cv"].min() > 0.65
    assert areas["vote", "cv"] > areas["clinical_lr", "cv"] + 0.05
    assert areas.loc[["vote", "stack"], ["test", "harbour"]].min() > 0.85


def test_the_signal_in_the_slides_holds_on_held_out_patients(demo):
    rows = table(demo / "results" / "msi" / "predictions.csv").dropna(subset="label")
    rows = rows.query("model == 'histology' and split != 'cv'")
    assert roc_auc_score(rows["label"], rows["probability"]) > 0.85


def test_scans_give_the_papers_features_and_a_picture_each(demo):
    for source, count in (("venous", 1037), ("t2", 851)):
        features = table(demo / "results" / "features" / f"{source}.csv").set_index("patient")
        assert features.shape[1] == count
        assert features["original_shape_Sphericity"].between(0.5, 1).all()
        assert {file.stem for file in (demo / "results" / "pictures" / source).glob("P*")} == set(
            features.index
        )


def test_slides_give_sampled_tiles_with_coordinates_a_thumbnail_and_a_heat_map(demo):
    results = demo / "results"
    slides = table(results / "sources" / "he.csv")
    tiles = table(results / "msi" / "image_scores" / "histology.csv")
    assert tiles.groupby("patient").size().max() == 5
    assert not tiles.duplicated(["file", "x", "y"]).any()
    assert slides["examined"].sum() < slides["candidates"].sum()
    assert len(list((results / "pictures" / "he").glob("P*"))) == len(slides)
    assert (
        len(list((results / "msi" / "heatmaps" / "histology").glob("P*")))
        == tiles["file"].nunique()
    )


PREDICT = """
import sys, pathlib, msiscreen
assert msiscreen.__file__.startswith(sys.argv[1])
files = {
    "frames": "frames/{patient}/*",
    "he": "slides/{patient}-*.tiff",
    "venous": "ct/{patient}/venous.nii.gz",
    "venous.mask": "ct/{patient}/tumour.nii.gz",
    "t2": "mri/{patient}/t2.nii.gz",
    "t2.mask": "mri/{patient}/tumour.nii.gz",
}
for path in pathlib.Path("bundles").iterdir():
    bundle = msiscreen.load(path)
    own = {key: files[key] for key in files if key.split(".")[0] in bundle.manifest.sources}
    bundle.predict("new.csv", own, out=f"{path.stem}.csv")
"""


def test_with_the_study_gone_each_bundle_gives_its_probabilities_from_raw_files(demo, tmp_path):
    expected = table(demo / "results" / "msi" / "predictions.csv").query("split == 'test'")
    expected = expected[expected["patient"].isin(expected["patient"].unique()[::4])]
    place = shutil.copytree(demo / "data", tmp_path / "elsewhere")
    shutil.copytree(demo / "results" / "msi" / "bundles", place / "bundles")
    rows = pd.read_csv(place / "patients.csv", dtype=str).drop(columns="msi")
    rows[rows["patient"].isin(expected["patient"])].to_csv(place / "new.csv", index=False)
    installed = str(demo.parent / "installed")
    gone = demo.rename(tmp_path / "gone")
    try:
        environment = {"PYTHONPATH": installed, "HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-c", PREDICT, installed]
        subprocess.run(command, cwd=place, env=environment, check=True)
    finally:
        gone.rename(demo)
    assert expected["model"].nunique() == 8
    for model, own in expected.groupby("model"):
        found = table(place / f"{model}.csv").set_index("patient")["probability"].dropna()
        wanted = own.set_index("patient")["probability"]
        assert found.to_dict() == pytest.approx(wanted.to_dict(), abs=1e-5), model


def test_the_demo_never_overwrites_a_study(tmp_path):
    msiscreen("init", tmp_path)
    before = (tmp_path / "config" / "config.yaml").read_text()
    assert "holds another study" in msiscreen("demo", tmp_path, fails=True)
    assert "exists already" in msiscreen("init", tmp_path, "--preset", "ct", fails=True)
    assert (tmp_path / "config" / "config.yaml").read_text() == before
