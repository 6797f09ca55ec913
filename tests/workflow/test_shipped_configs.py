"""The presets, the examples and the generated reference."""

import subprocess
import sys

import pytest
import yaml
from shared_data import DATA, ROOT, needs_shared
from studies import aurocs, msiscreen, snakemake, table, write_config

from msiscreen.demo.study import write_data
from msiscreen.pipeline.plan import Plan, make_plan
from msiscreen.pipeline.survey import survey_study
from msiscreen.study.config.file import read_config
from msiscreen.study.config.reference import reference_text, schema_text

PRESETS = ["colonoscopy", "histology", "ct", "mri"]
EXAMPLES = sorted(path.parents[1].name for path in ROOT.glob("examples/*/config/config.yaml"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "data"
    write_data(folder, patients=130, phases=3)
    return folder


def example(name, folder):
    text = (ROOT / "examples" / name / "config" / "config.yaml").read_text()
    write_config(folder, yaml.safe_load(text.replace("../../../shared/data", str(DATA))))
    return folder


@pytest.mark.parametrize("preset", [None, *PRESETS, "histology-review"])
def test_a_new_study_suits_the_demos_data_and_its_plan_reads_back(
    data, tmp_path, monkeypatch, preset
):
    msiscreen("init", tmp_path, *(["--preset", preset] if preset else []))
    if preset == "histology-review":  # Its shares of patients need the demo's whole cohort.
        write_data(tmp_path / "data")
    else:
        (tmp_path / "data").symlink_to(data)
    monkeypatch.chdir(tmp_path)
    plan = make_plan(survey_study(read_config(tmp_path / "config" / "config.yaml")))
    assert Plan.model_validate_json(plan.model_dump_json()).model_dump() == plan.model_dump()


@needs_shared
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_suits_its_public_data(name, monkeypatch):
    monkeypatch.chdir(ROOT / "examples" / name)
    survey = survey_study(read_config(ROOT / "examples" / name / "config" / "config.yaml"))
    assert all(len(survey.having(source)) > 70 for source in survey.config.sources)


@needs_shared
def test_logistic_regression_matches_the_published_baseline_on_three_cohorts(tmp_path):
    config = yaml.safe_load((example("clinical", tmp_path) / "config" / "config.yaml").read_text())
    write_config(
        tmp_path, {**config, "models": {"logistic": config["models"]["logistic"]}, "ensembles": {}}
    )
    snakemake(tmp_path, "results/msi/metrics.csv")
    for split, baseline in {"cv": 0.800, "surgen": 0.781, "cptac": 0.700}.items():
        assert aurocs(tmp_path)["logistic", split] > baseline - 0.02


def test_the_reference_and_the_schema_are_up_to_date():
    assert (ROOT / "config" / "README.md").read_text() == reference_text(), "run `make reference`"
    assert (ROOT / "config" / "schema.json").read_text() == schema_text(), "run `make reference`"


def test_reading_the_snakefile_imports_nothing_heavy():
    code = "import sys, msiscreen.pipeline.run, msiscreen.pipeline.specs; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "pandas" in loaded.stdout.split()
    assert {"torch", "sklearn", "numba", "matplotlib"}.isdisjoint(loaded.stdout.split())


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_runs_on_the_demos_data_when_turned_down(data, tmp_path, preset):
    config = yaml.safe_load((ROOT / "config" / "presets" / f"{preset}.yaml").read_text())
    config["split"]["folds"] = 2
    config.pop("repeated_cv", None)
    config["targets"] = dict(list(config["targets"].items())[:2])
    for part in [config.get("tissue", {}), *config["models"].values()]:
        part |= {"epochs": 1} if "network" in part else {}
        part |= {"images_per_patient": 1} if "network" in part and "source" in part else {}
    for source in config["sources"].values():
        source |= {"size": 32} if "size" in source else {}
    write_config(tmp_path, config)
    (tmp_path / "data").symlink_to(data)
    snakemake(tmp_path, cores=2)
    models = set(table(tmp_path / "results" / "msi" / "predictions.csv")["model"])
    assert models >= {*config["models"], *config.get("ensembles", {})}


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("name", "target", "model", "split", "least"),
    [
        ("polyps", "polyp", "resnet18", "cp_child_b", 0.95),
        ("he_tiles", "msi", "swin_frozen", "cv", 0.73),
    ],
)
def test_an_image_example_reaches_its_figure(tmp_path, name, target, model, split, least):
    snakemake(example(name, tmp_path), cores=2)
    assert aurocs(tmp_path, target)[model, split] >= least
