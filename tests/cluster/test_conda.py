"""Builds the conda environment and runs a study in it. `make test-conda` runs this."""

import os
import re
import shutil
from pathlib import Path

import pytest
from frame_studies import CONFIG, write_study
from studies import computed, snakemake, table

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on the PATH"),
]
MODELS = {name: CONFIG["models"][name] for name in ("lr", "tuned")}
LR, TUNED = "results/msi/scores/lr.csv", "results/msi/scores/tuned.csv"


def test_jobs_use_the_environments_libraries_and_share_no_cached_work_with_others(tmp_path):
    study = write_study(tmp_path / "study", {**CONFIG, "models": MODELS, "ensembles": {}})
    prefix = Path(os.environ.get("SNAKEMAKE_CONDA_PREFIX", tmp_path / "conda")).resolve()
    outside = computed(snakemake(study, LR))
    expected = table(study / LR)
    shutil.rmtree(study / "logs")

    inside = computed(
        snakemake(study, LR, TUNED, f"--conda-prefix={prefix}", "--sdm=conda", cores=2)
    )
    assert inside["fit_learner"] == outside["fit_learner"]
    assert table(study / LR)["probability"].tolist() == pytest.approx(
        expected["probability"].tolist(), abs=1e-4
    )
    assert table(study / TUNED)["probability"].between(0, 1).all()
    logs = "".join(log.read_text() for log in study.glob("logs/**/*.log"))
    loaded = re.findall(r"^Library (\w+): (.*)", logs, re.MULTILINE)
    assert {"numpy", "sklearn", "torch", "timm", "cv2", "skops"} <= dict(loaded).keys()
    assert [file for _, file in loaded if not Path(file).is_relative_to(prefix)] == []
    # pip has left conda's builds in place, and msiscreen came from outside.
    packages = Path(dict(loaded)["torch"]).parents[1]
    assert next(packages.glob("numpy-*/INSTALLER")).read_text().strip() == "conda"
    assert not list(packages.glob("msiscreen*"))

    assert computed(snakemake(study, LR)) == {}
    assert table(study / LR).equals(expected)
