"""Scoring again from all of a patient's images gives each kind of model's own probabilities."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from msiscreen.pipeline.attending import fit_mil, score_mil
from msiscreen.pipeline.embedding import pool_embeddings
from msiscreen.pipeline.image_scores import write_image_scores
from msiscreen.pipeline.learning import fit_learner, score_learner
from msiscreen.pipeline.rescoring import rescore_images
from msiscreen.pipeline.summarising import fit_summaries, score_summaries
from msiscreen.study.bags import BagWriter
from msiscreen.study.config.models import parse_model
from msiscreen.study.fits import StoredFit
from msiscreen.study.folds import fit_names, read_patients, read_predictions
from msiscreen.study.index import INDEX_COLUMNS, read_index
from msiscreen.study.outputs import write_csv

PATIENTS, INDEX, SHARD, FITS = Path("patients.csv"), Path("index.csv"), Path("0"), Path("fits")
SCORES, IMAGES, APPARENT = Path("scores.csv"), Path("images.csv"), Path("apparent.csv")
GIVEN = {"patients": [PATIENTS], "files": [INDEX], "fits": [FITS]}
QUICK = {"learner": "logistic", "grid": {"C": 1}, "impute": "median", "inner_folds": 2}


@pytest.fixture(autouse=True)
def image_scores(tmp_path, monkeypatch):
    """Writes a study with two bags of embeddings a patient, and gives a score for each image."""
    monkeypatch.chdir(tmp_path)
    rng, patients, files, scores = np.random.default_rng(0), [], [], {}
    SHARD.mkdir()
    for number in range(24):
        id_, label, fold = f"P{number:02d}", number % 2, str(number // 2 % 2) * (number < 20)
        patients.append((id_, "cv" if fold else "test", fold, label, ""))
        scores[id_] = rng.beta(2 + 2 * label, 2, 5)
        for name, count in (("b", 2), ("a", 3)):
            with BagWriter(bag := SHARD / f"{name}{number}.h5") as writer:
                writer.add(rng.normal(label, size=(count, 4)).astype(np.float32))
            files.append((id_, f"{id_}-{count}", "", "", "", str(bag), 0, count))
    columns = ["patient", "split", "fold", "label", "site"]
    write_csv(pd.DataFrame(patients, columns=columns), PATIENTS)
    write_csv(pd.DataFrame(files, columns=INDEX_COLUMNS), INDEX)
    return scores


def spec_of(**model):
    return {"model": parse_model(model).model_dump(mode="json"), "seed": 0}


def rescored(**given):
    spec = {"tiles": [2], "biopsy": [], "pooling": True, "seed": 0}
    rescore_images(spec, "model", GIVEN | given, Path("again.csv"))
    rows = read_predictions(Path("again.csv")).set_index("patient")
    assert set(rows.loc[rows["setting"] == "2", "images"]) == {"2"}
    return rows.loc[rows["setting"] == "all", "probability"].to_dict(), set(rows["analysis"])


def as_scored():
    probabilities = read_predictions(SCORES).set_index("patient")["probability"]
    assert probabilities.nunique() > 5
    return pytest.approx(probabilities.to_dict(), abs=1e-6)


def test_a_learner_on_mean_embeddings():
    pool_embeddings(INDEX, [SHARD], rows := Path("rows.parquet"))
    fit_learner(spec_of(source="uni", **QUICK), PATIENTS, [rows], [], FITS)
    score_learner("model", PATIENTS, [rows], FITS, SCORES, APPARENT)
    assert rescored(embeddings=[SHARD]) == (as_scored(), {"tiles"})


def test_attention():
    given = GIVEN | {"embeddings": [SHARD], "weights": [], "parent": [], "values": []}
    spec = spec_of(source="uni", learner="attention", width=8, epochs=2, precision="float32")
    fit_mil(spec, given, pd.DataFrame(), FITS)
    out = {"patients": SCORES, "images": IMAGES, "apparent": APPARENT}
    score_mil("model", PATIENTS, INDEX, [SHARD], FITS, out)
    assert rescored(embeddings=[SHARD]) == (as_scored(), {"tiles"})
    assert pd.read_csv(IMAGES).groupby("patient")["attention"].sum().tolist() == pytest.approx(
        [1] * 24
    )


def test_a_summary_of_image_scores(image_scores):
    write_image_scores(read_index(INDEX), read_patients(PATIENTS), IMAGES, score=image_scores)
    fit_summaries(spec_of(image_scores="net", bins=4, **QUICK), PATIENTS, IMAGES, FITS)
    score_summaries("model", PATIENTS, IMAGES, FITS, SCORES, APPARENT)
    assert rescored(images=[IMAGES]) == (as_scored(), {"tiles"})


def test_a_network_whose_branch_adds_to_the_pooled_logit(image_scores):
    patients = read_patients(PATIENTS).assign(branch=np.linspace(-1, 1, 24))
    write_image_scores(read_index(INDEX), patients, IMAGES, score=image_scores)
    facts = {
        "pooling": {"pooling": "mean", "k": 1, "prior": 0},
        "risk": {"intercept": 0, "slope": 1},
    }
    for name in fit_names(patients):
        StoredFit(spec_of(source="he", network="resnet18") | facts).save(FITS / f"{name}.fit")
    odds = {
        patient: own.mean() / (1 - own.mean()) * np.exp(patients["branch"][patient])
        for patient, own in image_scores.items()
    }
    expected = pytest.approx({patient: own / (1 + own) for patient, own in odds.items()}, abs=1e-3)
    assert rescored(images=[IMAGES]) == (expected, {"tiles", "pooling"})
