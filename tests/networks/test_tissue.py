import numpy as np
import PIL.Image
import pytest
from shared_data import DATA, needs_shared

from msiscreen.demo.slides import write_tissue_classes
from msiscreen.networks.backbones import fetch
from msiscreen.networks.tissue import TilePicker
from msiscreen.pipeline.tissue import fit_tissue
from msiscreen.slides.ready_cut import prepare_tiles
from msiscreen.study.class_folders import list_classes, match_classes
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import load_fit


@pytest.fixture(autouse=True)
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(start, folders, out, size=32, **training):
    start.save(out.with_name("start.fit"))
    look = {"size": size, "stain": "none", "stain_reference": None}
    spec = {"code": "", "model": None, "look": look, "training": training}
    files = {part: list_classes(str(folder), part) for part, folder in folders.items()}
    fit_tissue(spec, files, [out.with_name("start.fit")], out)
    return load_fit(out)


def accuracy(fit):
    return np.trace(fit.facts["confusion"]) / np.sum(fit.facts["confusion"])


@pytest.mark.parametrize(
    ("epochs", "parts", "measured", "count"),
    [
        (0, ["classes"], "tiles in cross-validation", 80),
        (6, ["classes"], "held-out tiles", 16),
        (0, ["classes", "validation"], "validation tiles", 80),
    ],
)
def test_the_classifier_is_measured_on_unseen_tiles_and_picks_tumour(
    tiny, tmp_path, epochs, parts, measured, count
):
    for seed, part in enumerate([*parts, "new"]):
        write_tissue_classes(tmp_path / part, np.random.default_rng(seed), 32, slides=20)
    settings = {"epochs": epochs, "learning_rate": 0.003, "batch_size": 8, "precision": "float32"}
    fit = trained(tiny, {part: tmp_path / part for part in parts}, tmp_path / "fit", **settings)
    assert (fit.facts["classes"], fit.facts["measured_on"]) == (["STR", "TUM"], measured)
    assert np.sum(fit.facts["confusion"]) == count
    assert accuracy(fit) > 0.9
    files = [*(tmp_path / "new" / "STR").iterdir(), *(tmp_path / "new" / "TUM").iterdir()]
    look = {"size": 32, "stain": "none", "stain_reference": None, "max_tiles": 10}
    records = prepare_tiles(
        [{"file": f} for f in files], look, tmp_path, TilePicker(fit, ["TUM"], "auto")
    )
    kept = [
        file.parent.name for file, record in zip(files, records, strict=True) if "bag" in record
    ]
    assert len(kept) == 10
    assert kept.count("TUM") >= 8


def test_classes_that_are_noise_are_measured_at_chance(tiny, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(60):
        (folder := tmp_path / "noise" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(rng.integers(0, 255, (32, 32, 3), np.uint8)).save(
            folder / f"{number}.png"
        )
    assert accuracy(trained(tiny, {"classes": tmp_path / "noise"}, tmp_path / "fit")) < 0.7


@pytest.mark.parametrize("epochs", [0, 2])
def test_class_weights_have_a_rare_class_called_more_often(tiny, tmp_path, epochs):
    rng = np.random.default_rng(0)
    for number in range(120):
        (folder := tmp_path / "noise" / "ab"[number % 6 == 0]).mkdir(parents=True, exist_ok=True)
        noise = rng.integers(0, 255, (32, 32, 3), np.uint8)
        PIL.Image.fromarray(noise).save(folder / f"{number}.png")
    given, called = (tiny, {"classes": tmp_path / "noise"}, tmp_path / "fit"), {}
    for imbalance in ("none", "weights"):
        fit = trained(*given, imbalance=imbalance, epochs=epochs, learning_rate=1e-3, freeze=1)
        called[imbalance] = np.sum(fit.facts["confusion"], axis=0)[1]
    assert called["weights"] > called["none"]


def test_validation_on_training_tiles_is_refused(tiny, tmp_path):
    write_tissue_classes(tmp_path / "tiles", np.random.default_rng(0), 32, slides=2)
    with pytest.raises(StudyError, match="also a training tile"):
        trained(
            tiny, dict.fromkeys(["classes", "validation"], tmp_path / "tiles"), tmp_path / "fit"
        )


def test_tumour_is_found_under_its_usual_names_and_a_misspelt_class_is_named():
    assert match_classes(["tumour", "stroma"], ["EMPTY", "STROMA", "TUMOR"], "keep") == [
        "STROMA",
        "TUMOR",
    ]
    with pytest.raises(StudyError, match="Did you mean 'STROMA'"):
        match_classes(["strom"], ["EMPTY", "STROMA"], "keep")


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", ["texture", "tissue"])
def test_the_default_classifier_gets_real_tissue_right(tmp_path, name):
    swin = fetch("swin_tiny_patch4_window7_224", 224, pretrained=True, weights=None, options={})
    fit = trained(swin, {"classes": DATA / "he_tiles" / name}, tmp_path / "fit", size=224)
    print(name, accuracy(fit))
    assert accuracy(fit) >= 0.85
