"""The published tables, read as they are, against the tidy table that was derived from them."""

import pandas as pd
import pytest
import yaml
from shared_data import DATA, ROOT, needs_shared
from studies import aurocs, snakemake, write_config

from msiscreen.study.cohort import read_cohort
from msiscreen.study.config.file import parse_config, read_config
from msiscreen.study.errors import Mistakes

pytestmark = needs_shared


def cohort_of(config):
    mistakes = Mistakes()
    cohort = read_cohort(config, mistakes)
    mistakes.raise_any()
    return cohort


@pytest.mark.parametrize(("name", "prefix"), [("TCGA", ""), ("SurGen", "SR386-"), ("CPTAC", "")])
def test_a_raw_table_gives_the_tidy_tables_patients_labels_and_ages(monkeypatch, name, prefix):
    monkeypatch.chdir(folder := ROOT / "examples" / f"raw_{name.lower()}")
    cohort = cohort_of(read_config(folder / "config" / "config.yaml"))
    tidy = pd.read_csv(DATA / "clinical" / "cohorts.csv", index_col="patient")
    tidy = tidy[tidy["cohort"] == name].rename(index=lambda id_: id_.removeprefix(prefix))
    assert set(cohort.included) == set(tidy.index)
    labels = tidy["msi"].map({"MSI-H": 1, "MSS": 0, "MSI-L": 0}).dropna()
    assert cohort.development(cohort.labels.columns[0]).to_dict() == labels.to_dict()
    ages = cohort.rows["clinical"].iloc[:, 0].reindex(tidy.index).dropna() // 1
    assert ages.to_dict() == tidy["age"].dropna().to_dict()


def test_surgens_three_lists_are_a_study_and_two_external_cohorts():
    train, *others = (
        str(DATA / "clinical" / f"SR386_msi_{part}.csv") for part in ("train", "validate", "test")
    )
    config = {
        "patients": train,
        "id": "case_id",
        "targets": {"msi": {"column": "label", "positive": 1, "negative": 0}},
        "external": {"tuning": {"patients": others[0]}, "held_out": {"patients": others[1]}},
        "sources": {"he": {"kind": "slides", "files": "{patient}_*.svs"}},
        "models": {"histology": {"source": "he", "encoder": "resnet18"}},
    }
    cohort = cohort_of(parse_config(config))
    counts = cohort.labels["msi"].groupby(cohort.patients["external"]).agg(["size", "sum"])
    assert counts.T.to_dict("list") == {"": [255, 20], "tuning": [84, 6], "held_out": [84, 6]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target"), [("tcga", "msi"), ("surgen", "dmmr"), ("cptac", "msi")]
)
def test_a_raw_table_runs_with_its_config_alone(tmp_path, name, target):
    text = (ROOT / "examples" / f"raw_{name}" / "config" / "config.yaml").read_text()
    write_config(tmp_path, yaml.safe_load(text.replace("../../../shared/data", str(DATA))))
    snakemake(tmp_path)
    assert (tmp_path / "results" / "report.html").is_file()
    assert aurocs(tmp_path, target)["clinical_lr", "cv"] > 0.6
