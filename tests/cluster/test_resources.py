import re
from contextlib import chdir

import pytest
from shared_data import ROOT
from sketched_studies import CONFIG, write_sketch
from studies import msiscreen

from msiscreen.pipeline.estimates import ESTIMATES, Machine
from msiscreen.pipeline.plan import make_plan
from msiscreen.pipeline.resources import Needs
from msiscreen.pipeline.specs import Specs
from msiscreen.pipeline.survey import survey_study
from msiscreen.study.config.file import parse_config

FIT = {"target": "msi", "network": "tuned", "fold": "final"}
CLUSTER = Machine(is_cluster=True, cores=8)


def needs_of(folder, machine, patients=60, config=CONFIG):
    with chdir(write_sketch(folder, patients, config)):
        return Needs(Specs(make_plan(survey_study(parse_config(config)))), lambda: machine)


def test_every_rule_declares_its_own_threads_memory_run_time_and_environment():
    text = "\n".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    _, *parts = re.split(r"^ *(?:rule|checkpoint) (\w+):$", text, flags=re.MULTILINE)
    rules = dict(zip(parts[::2], parts[1::2], strict=True))
    assert rules.keys() == ESTIMATES.keys()
    for name, body in rules.items():
        assert f'threads: needs.threads("{name}")' in body, name
        assert f'**needs.resources("{name}")' in body, name
        assert re.search(r"conda:\s+ENVIRONMENT", body), name


def test_on_a_cluster_networks_ask_for_a_gpu_and_downloads_stay_at_home(tmp_path):
    targets = ["all", "results/msi/bundles/lr.msiscreen"]
    options = ["--dry-run", "--profile", "slurm", "--resources", "gpu=2", "--quiet", "host"]
    terminal = msiscreen("run", write_sketch(tmp_path), *targets, *options)
    jobs = re.findall(r"(local)?(?:rule|checkpoint) (\w+):\n(?:.+\n)*? +resources: (.*)", terminal)
    assert {name for _, name, _ in jobs} - {"all"} == ESTIMATES.keys()
    for _, name, resources in jobs:
        assert name == "all" or len(re.findall(r"\b(?:mem_mb|runtime)=[1-9]", resources)) == 2
    assert {name for _, name, resources in jobs if "gpu=1" in resources} == {
        *("prepare_files", "fit_tissue", "embed_bags", "fit_network", "score_network", "fit_mil")
    }
    assert sum(name == "prepare_files" and "gpu=1" in own for _, name, own in jobs) == 1
    assert "Group job learner" in terminal
    weights = (ROOT / "workflow/rules/networks.smk").read_text().split("rule fetch_weights")[1]
    assert "localrule: True" in weights.split("script:")[0]
    assert not (tmp_path / ".msiscreen").exists()


def test_estimates_grow_with_the_input_and_double_on_each_retry(tmp_path):
    small, large = (needs_of(tmp_path / str(n), CLUSTER, n) for n in (60, 600))
    for rule, wildcards, name in [
        ("fit_network", FIT, "runtime"),
        ("fit_learner", {"target": "msi", "learner": "signature"}, "mem_mb"),
        ("score_network", FIT, "mem_mb"),
    ]:
        less, more = (needs.resources(rule)[name] for needs in (small, large))
        assert less(wildcards, 1) < more(wildcards, 1)
        assert [more(wildcards, attempt) / more(wildcards, 1) for attempt in (2, 3)] == [2, 4]


@pytest.mark.parametrize("is_cluster", [False, True])
def test_a_fit_of_the_demos_size_gets_one_thread_on_any_machine(tmp_path, is_cluster):
    machine = Machine(is_cluster=is_cluster, cores=128)
    assert needs_of(tmp_path, machine).threads("fit_network")(FIT) > 1
    he = {**CONFIG["sources"]["he"], "size": 64, "max_tiles": 5}
    tuned = {**CONFIG["models"]["tuned"], "epochs": 8}
    config = {
        **CONFIG,
        "sources": {**CONFIG["sources"], "he": he},
        "models": {**CONFIG["models"], "tuned": tuned},
    }
    assert needs_of(tmp_path, machine, 400, config).threads("fit_network")(FIT) == 1


def test_attention_forks_a_process_a_fold_unless_they_would_share_a_gpu(tmp_path):
    wildcards = {"target": "msi", "mil": "attention"}
    cpu, gpu = (needs_of(tmp_path, Machine(is_cluster=False, cores=8, gpus=n)) for n in (0, 1))
    assert [needs.threads("fit_mil")(wildcards) for needs in (cpu, gpu)] == [3, 1]
    many, one = (needs.resources("fit_mil")["mem_mb"](wildcards, 1) for needs in (cpu, gpu))
    assert many == pytest.approx(3 * one, abs=300)
