"""The example of calibrating from TCGA to CPTAC, as examples/README.md gives it."""

import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from shared_data import DATA, ROOT, needs_shared
from studies import BIN, snakemake

import msiscreen
from msiscreen.study.config.study import RuleOut

BUNDLE = "results/msi/bundles/stack.msiscreen"


@needs_shared
@pytest.mark.slow
def test_calibration_mends_the_shift_from_tcga_to_cptac(tmp_path):
    (tmp_path / "shared").symlink_to(DATA.parent)
    study = tmp_path / "checkout" / "examples" / "published_scores"
    shutil.copytree(ROOT / "examples" / "published_scores" / "config", study / "config")
    snakemake(study, BUNDLE, cores=2)
    commands = re.findall(
        r"```sh\n(data=.*?)```", (ROOT / "examples" / "README.md").read_text(), re.S
    )
    path = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-ec", *commands], cwd=study, env=path, text=True)
    assert "guarantees 90% sensitivity" in printed

    scores = pd.read_csv(DATA / "msi_scores" / "msi.csv")
    table = pd.read_csv(study / "cptac.csv").merge(scores.drop(columns="cohort"))
    trained, parts = msiscreen.load(study / BUNDLE), []
    for fifth in range(5):
        is_held = table.groupby("label").cumcount() % 5 == fifth
        trained.calibrate(table[~is_held], out=tmp_path / "fold", promise=RuleOut(sensitivity=0.85))
        parts.append(msiscreen.load(tmp_path / "fold").predict(table[is_held]))
    before, after = (own.merge(scores) for own in (trained.predict(table), pd.concat(parts)))
    briers = [((own["probability"] - own["label"]) ** 2).mean() for own in (before, after)]
    ruled_out = after.query("call == 'ruled out'")
    print(after["probability"].mean(), briers, len(ruled_out), ruled_out["label"].sum())
    assert set(before["call"]) == {"test"}
    assert before["probability"].mean() > table["label"].mean() + 0.08
    assert after["probability"].mean() == pytest.approx(table["label"].mean(), abs=0.02)
    assert briers[1] < briers[0]
    assert len(ruled_out) > 40
    assert ruled_out["label"].sum() <= 0.15 * table["label"].sum()
