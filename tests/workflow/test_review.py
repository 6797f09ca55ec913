"""The preset `histology-review` on the demo's synthetic slides, with small tiles and few epochs."""

import pytest
import yaml
from shared_data import ROOT
from sklearn.metrics import roc_auc_score
from studies import snakemake, table, write_config

from msiscreen.demo.study import write_data


def turned_down(study):
    config = yaml.safe_load((ROOT / "config" / "presets" / "histology-review.yaml").read_text())
    config["split"]["folds"] = 2
    for name in ("he", "three_scales"):
        config["sources"][name] |= {"size": 80, "max_tiles": 4}
    for model in config["models"].values():
        model |= (
            {"epochs": 6, "batch_size": 16, "learning_rate": 0.001} if "network" in model else {}
        )
    # Its weights are not on the model hub.
    config["models"]["shufflenet"]["pretrained"] = False
    write_config(study, config | {"bundles": ["cao", "panoptes"]})
    return [*config["models"], *config["ensembles"]]


@pytest.mark.slow
def test_every_system_finds_the_planted_signal_in_held_out_patients(tmp_path):
    write_data(tmp_path / "data")
    systems = turned_down(tmp_path)
    snakemake(tmp_path, cores=2)
    rows = table(tmp_path / "results" / "msi" / "predictions.csv").dropna(subset="label")
    held_out = rows[rows["split"] != "cv"].groupby("model")
    areas = {name: roc_auc_score(own["label"], own["probability"]) for name, own in held_out}
    assert {name: areas[name] for name in systems if areas[name] <= 0.85} == {}
    page = (tmp_path / "results" / "report.html").read_text()
    for title in ("Transfer to a new site", "number of training patients", "The pooling rule"):
        assert title in page
