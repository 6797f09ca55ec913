"""The same image under two patients, in `check` and in a run."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scored_studies import write_patients
from studies import msiscreen, write_config

from msiscreen.audits.duplicates import duplicate_table, same_bytes
from msiscreen.cli.checking import check_study
from msiscreen.pipeline.copies import raw_images
from msiscreen.study.errors import StudyError

N = 24


@pytest.fixture
def study(tmp_path):
    """Patients 0 to 3 are the test set, and the others alternate between two folds."""
    config = write_patients(
        tmp_path, N, stain=["lost", "lost", *["intact"] * 3] * 4 + ["lost"] * 2 + ["intact"] * 2
    )
    lax = {"min_sharpness": 0, "min_redness": -1}
    frames = {"kind": "endoscopy", "files": "frames/{patient}.*", "size": 32, "quality": lax}
    config["sources"] = {"frames": frames, "ihc": {"kind": "table", "columns": ["stain"]}}
    write_config(tmp_path, config)
    for name in ("frames", "splits"):
        (tmp_path / name).mkdir()
    ids = [f"PT{at:05}" for at in range(N)]
    folds = ["test" if at < 4 else at % 2 for at in range(N)]
    pd.DataFrame({"patient": ids, "fold": folds}).to_csv(tmp_path / "splits/msi.csv", index=False)
    for at in range(N):
        pixels = np.random.default_rng(at).integers(60, 200, (64, 64, 3), np.uint8)
        Image.fromarray(pixels).save(frame(tmp_path, at))
    return tmp_path


def frame(study, number):
    return study / "frames" / f"PT{number:05}.png"


def test_check_warns_of_a_copy_within_a_fold_and_of_a_column_that_is_the_label(study, capsys):
    shutil.copy(frame(study, 4), frame(study, 6))
    check_study(study, None)
    said = " ".join(capsys.readouterr().out.split())
    assert "(patient PT00006) are the same image" in said
    assert "'stain' of ihc seems to restate the label" in said
    assert said.endswith("2 warnings.")


@pytest.mark.parametrize("other", [0, 5])
def test_check_refuses_a_copy_in_the_test_set_or_in_another_fold(study, other):
    shutil.copy(frame(study, 4), frame(study, other))
    with pytest.raises(StudyError, match=r"PT00004\.png \(patient PT00004, fold 0\).*Remove the"):
        check_study(study, None)


def test_a_copy_saved_in_another_format_stops_the_run_across_the_split(study):
    Image.open(frame(study, 4)).save(frame(study, 0).with_suffix(".bmp"))
    said = msiscreen("run", study, "--cores=1", fails=True)
    assert "PT00000.bmp (patient PT00000, test) and frames/PT00004.png" in said
    assert not (study / "results" / "msi" / "metrics.csv").exists()


def test_blank_and_broken_images_and_near_copies_are_no_duplicates(tmp_path):
    noise = np.random.default_rng(0).bytes(20_000)
    contents = {"a": noise, "b": noise, "c": b"x" + noise[1:], "d": b"", "e": b""}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name in "fg":
        Image.new("RGB", (300, 300), "white").save(tmp_path / name, "BMP")

    def copies(kind, names):
        images = raw_images("own", kind, [(name, str(tmp_path / name)) for name in names])
        return [Path(file).name for file in duplicate_table(same_bytes(images))["file"]]

    assert copies("slides", "abcde") == ["a", "b"]
    assert copies("tiles", "abcdefg") == []
