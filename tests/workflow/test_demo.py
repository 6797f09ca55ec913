"""The demo, run from the wheel and outside the checkout."""

import os
import subprocess
import sys
import zipfile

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
        terminal = msiscreen("demo", "demo", cwd=folder)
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


def test_the_demo_never_overwrites_a_study(tmp_path):
    msiscreen("init", tmp_path)
    before = (tmp_path / "config" / "config.yaml").read_text()
    assert "holds another study" in msiscreen("demo", tmp_path, fails=True)
    assert "exists already" in msiscreen("init", tmp_path, "--preset", "ct", fails=True)
    assert (tmp_path / "config" / "config.yaml").read_text() == before
