"""The jobs of models on images, on synthetic frames in which positives have a bright square."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from explain.synthetic_rows import fitted, table

from msiscreen.explain import viewers
from msiscreen.explain.gallery import most_confident
from msiscreen.explain.training import history_table
from msiscreen.networks import backbones
from msiscreen.networks.inference import Runner
from msiscreen.pipeline.embedding import pool_embeddings
from msiscreen.pipeline.explaining import ExplanationJob, write_case_key
from msiscreen.pipeline.explaining_images import explain_encoder, explain_network
from msiscreen.pipeline.finetuning import fit_network, score_network
from msiscreen.pipeline.learning import fit_learner, score_learner
from msiscreen.study.bags import BagWriter, read_items
from msiscreen.study.config.models import LearnerModel, NetworkModel
from msiscreen.study.fits import load_fit
from msiscreen.study.folds import read_predictions
from msiscreen.study.index import INDEX_COLUMNS, read_index
from msiscreen.study.outputs import read_csv, write_csv

PATIENTS, INDEX, WEIGHTS = Path("patients.csv"), Path("index.csv"), Path("weights.fit")
FITS = [Path(f"net/{name}.fit") for name in ("0", "1", "final")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("study"))
        rng, patients, files = np.random.default_rng(0), [], []
        Path("bags/0").mkdir(parents=True)
        for number in range(24):
            id_, label, bag = f"ID-{number:02d}", number % 2, Path(f"bags/0/{number}.h5")
            frames = rng.integers(60, 120, (2, 32, 32, 3), dtype=np.uint8)
            frames[1, 8:24, 8:24] += np.uint8(120 * label)
            with BagWriter(bag) as writer:
                writer.add(frames)
            fold = str(number // 2 % 2) if number < 20 else ""
            patients.append((id_, "cv" if fold else "test", fold, label, ""))
            files += [(id_, f"{id_}/{at}.jpg", "", "", "", str(bag), at, 1) for at in (0, 1)]
        columns = ["patient", "split", "fold", "label", "site"]
        write_csv(pd.DataFrame(patients, columns=columns), PATIENTS)
        write_csv(pd.DataFrame(files, columns=INDEX_COLUMNS), INDEX)
        write_case_key(PATIENTS, 0, Path("cases.csv"))
        backbones.fetch("test_resnet", 32, False, None, {}).save(WEIGHTS)
        model = NetworkModel(source="frames", network="test_resnet", epochs=2, precision="float32")
        for fit in FITS:
            spec = {"model": model.model_dump(mode="json"), "seed": 0, "tunes": False}
            fit_network(spec, fit.stem, PATIENTS, INDEX, WEIGHTS, pd.DataFrame(), [], fit)
        names = {"patients": "scores", "images": "image_scores", "apparent": "apparent"}
        outputs = {key: Path(f"{name}.csv") for key, name in names.items()}
        score_network({}, "net", PATIENTS, INDEX, FITS, [], outputs)
    return folder


@pytest.fixture
def job(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    out = {name: tmp_path / name for name in ("manifest", "figures", "tables", "readers", "key")}
    return lambda fits, **settings: ExplanationJob(
        {"settings": settings, "seed": 0}, PATIENTS, Path("cases.csv"), fits, out
    )


def test_the_surest_calls_are_found_at_a_threshold_that_only_cv_rows_set():
    rows = [("a", "cv", 0, 0.1), ("b", "cv", 0, 0.2), ("c", "cv", 1, 0.4), ("d", "cv", 1, 0.9)]
    rows += [("e", "test", 0, 0.5), ("f", "test", 0, 0.6), ("g", "test", 0, 0.45)]
    rows += [("h", "test", 0, 0.05), ("i", "unlabelled", np.nan, 0.99)]
    predictions = pd.DataFrame(rows, columns=["patient", "split", "label", "probability"])
    cases, threshold = most_confident(predictions, 2)
    assert 0.2 < threshold <= 0.4
    found = {outcome: "".join(own.index) for outcome, own in cases.groupby("outcome")}
    assert found == {"true positive": "dc", "false positive": "fe", "true negative": "ha"}


def test_each_case_is_viewed_by_the_fit_that_scored_it_and_goes_by_a_number(job, monkeypatch):
    used, head = {}, viewers.NetworkViewer._head

    def noting(viewer, patient):
        used[patient] = viewer._fit_of(patient).stem
        return head(viewer, patient)

    monkeypatch.setattr(viewers.NetworkViewer, "_head", noting)
    explain_network(
        own := job(FITS, gallery=2), INDEX, Path("scores.csv"), Path("image_scores.csv")
    )
    key = read_csv(Path("cases.csv")).set_index("case")["patient"]
    shown = key[read_csv(own.out["tables"] / "gallery.csv")["case"]]
    assert used == {patient: own.patients["fold"][patient] or "final" for patient in shown}
    entries = json.loads(own.out["manifest"].read_text())
    assert [Path(one["figure"]).stem for one in entries if one["figure"]] == [
        "gallery",
        "learning_curves",
    ]
    assert "burnt-in" in entries[0]["caption"]
    assert "ID-" not in json.dumps(entries)


def test_readers_get_bare_images_in_mixed_order_and_the_report_can_do_without_any(job):
    explain_network(
        own := job(FITS, gallery=0), INDEX, Path("scores.csv"), Path("image_scores.csv")
    )
    assert not list(own.out["figures"].glob("gallery*"))
    key, files = read_csv(own.out["key"]), read_index(INDEX).set_index("file")
    names = [f"sample_{int(row.sample):03d}_{row.image}.png" for row in key.itertuples()]
    assert sorted(path.name for path in own.out["readers"].iterdir()) == ["answers.csv", *names]
    for name, file in zip(names, key["file"], strict=True):
        stored = read_items(Path(files["bag"][file]), int(files["first"][file]))
        with PIL.Image.open(own.out["readers"] / name) as picture:
            assert np.array_equal(picture, stored)
    assert (key["outcome"] != key["outcome"].shift()).sum() > 4
    assert not own.patients["case"][key["patient"]].is_monotonic_increasing


def test_a_frozen_encoder_leads_with_the_image_that_its_learner_finds_positive(job):
    runner, shard = Runner.load(load_fit(WEIGHTS), "float32", headless=True), Path("vectors/0")
    shard.mkdir(parents=True)
    for bag in Path("bags/0").iterdir():
        runner.embed(bag, shard / bag.name)
    rows, fits, scores = Path("rows.parquet"), Path("frozen"), Path("frozen.csv")
    pool_embeddings(INDEX, [shard], rows)
    model = LearnerModel(
        source="frames", learner="logistic", grid={"C": 1}, impute="median", clip=0
    )
    fit_learner({"model": model.model_dump(mode="json"), "seed": 0}, PATIENTS, [rows], [], fits)
    score_learner("frozen", PATIENTS, [rows], fits, scores, Path("frozen_apparent.csv"))
    explain_encoder(own := job([fits], gallery=1), INDEX, scores, WEIGHTS, [shard])
    first = read_csv(own.out["key"]).query("outcome == 'true positive' and image == '1'")
    assert set(first["file"].str[-5:]) == {"1.jpg"}
    assert "Beside it is its Grad-CAM" in own.exhibits.entries[0]["caption"]


def test_a_learners_gradient_is_in_the_columns_own_units():
    rows, labels = table(noise=3)
    rows = rows.drop(columns="side")
    model = fitted(rows, labels, select=[{"mrmr": 2}]).model
    slopes = {term["term"]: term["coefficient"] for term in model.facts["formula"]["terms"]}
    found = model.risk.slope * viewers.steepest(model, rows[:1])
    np.testing.assert_allclose(found, [slopes.get(name, 0) for name in rows])


def test_a_networks_apparent_rows_come_from_its_final_fit_and_spare_the_image_scores(job):
    images = read_csv(Path("image_scores.csv"), {"score": "float64"})
    logits = {
        fit.stem: Runner.load(load_fit(fit), "float32").logits(Path("bags/0/0.h5")) for fit in FITS
    }
    np.testing.assert_allclose(images["score"][:2], 1 / (1 + np.exp(-logits["0"])), rtol=1e-6)
    apparent, risk = read_predictions(Path("apparent.csv")), load_fit(FITS[-1]).facts["risk"]
    assert list(apparent["split"]) == ["apparent"] * 20
    mean = np.mean(1 / (1 + np.exp(-logits["final"])))
    pooled = np.log((mean + 1e-4) / (1 - mean + 1e-4))
    expected = 1 / (1 + np.exp(-risk["intercept"] - risk["slope"] * pooled))
    assert apparent["probability"][0] == pytest.approx(expected, rel=1e-4)


def test_learning_curves_mark_the_last_of_the_best_epochs():
    history = [{"training": 1.0, "held_out": loss} for loss in (0.9, 0.5, 0.5, 0.7)]
    assert list(history_table({"final": {"history": history}})["kept"]) == [0, 0, 1, 0]
