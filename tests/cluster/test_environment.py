import re
import tomllib
from importlib import metadata
from types import SimpleNamespace

import yaml
from packaging.requirements import Requirement
from shared_data import ROOT

from msiscreen.pipeline import fingerprints
from msiscreen.study.shipped import ENVIRONMENT

RENAMED = {"matplotlib": "matplotlib-base"}


def test_the_environment_pins_every_dependency_within_its_range():
    *conda, pip = yaml.safe_load(ENVIRONMENT.read_text())["dependencies"]
    pins = dict(re.split("==?", line) for line in [*conda, *pip["pip"]])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        if not wanted.marker or wanted.marker.evaluate({"sys_platform": "linux"}):
            assert pins[RENAMED.get(wanted.name, wanted.name)] in wanted.specifier


def test_cache_keys_tell_wheels_conda_builds_and_environment_files_apart(tmp_path, monkeypatch):
    def key():
        fingerprints.code_digest.cache_clear()
        fingerprints._version.cache_clear()
        return fingerprints.code_digest("fit_learner")

    def with_file(text):
        (tmp_path / "own.yaml").write_text(text)
        fingerprints.use_environment(tmp_path / "own.yaml")
        return fingerprints.code_digest("fit_learner")

    keys, text = [], ENVIRONMENT.read_text()
    with monkeypatch.context() as patch:
        for installer in ("pip", "conda"):
            found = SimpleNamespace(version="1", read_text=lambda _, own=installer: own)
            patch.setattr(metadata, "distribution", lambda _, own=found: own)
            keys.append(key())
        patch.setattr(fingerprints, "_environment", "")
        keys += [with_file(text.replace("numpy=", "numpy=1")), with_file(text)]
        assert with_file(f"# A comment.\n{text}") == keys[-1]
    assert len({*keys, key()}) == 5
