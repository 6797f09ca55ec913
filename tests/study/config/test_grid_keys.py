import pytest
from shared_data import ROOT

from msiscreen.study.config import grid_keys
from msiscreen.study.config.file import read_config
from msiscreen.study.names import LEARNERS, resolve

CONFIG = """
patients: t.csv
targets: {msi: {column: msi, positive: MSI-H, negative: MSS}}
sources: {clinical: {kind: table, columns: age}}
models: {forest: {source: clinical, learner: random_forest, grid: {KEY: 3}}}
"""


@pytest.mark.parametrize("name", grid_keys.USUAL)
def test_the_usual_keys_are_the_learners_own(name):
    learner = resolve(LEARNERS[name])(1)
    assert grid_keys.USUAL[name] <= {*learner.estimator.get_params(), *learner.more_settings}


def test_a_misspelt_key_is_refused_with_the_config_and_a_rare_one_is_not(write, refusal):
    message = refusal(read_config, write("c.yaml", CONFIG.replace("KEY", "max_dept")))
    assert "models.forest.grid: random_forest has no setting 'max_dept'. Did you" in message
    config = read_config(write("c.yaml", CONFIG.replace("KEY", "max_leaf_nodes")))
    assert config.models["forest"].grid == {"max_leaf_nodes": [3]}


def test_no_preset_needs_a_library_to_be_read(monkeypatch):
    monkeypatch.delattr(grid_keys, "resolve")
    assert all(read_config(file).models for file in ROOT.glob("config/presets/*.yaml"))
