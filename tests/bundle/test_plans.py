import json

import pytest
import yaml
from bundle.fixtures import patients

from msiscreen.bundle.plans import BundleSpecs
from msiscreen.pipeline.plan import make_plan
from msiscreen.pipeline.specs import Specs
from msiscreen.pipeline.survey import survey_study
from msiscreen.study.config.file import read_config

CONFIG = {
    "title": "All but p3",
    "patients": "patients.csv",
    "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": ["MSS", "MSI-L"]}},
    "exclude": [{"reason": "P7 withdrew in 2021.", "where": {"patient": ["P7"]}}],
    "sources": {"clinical": {"kind": "table", "columns": ["age"]}},
    "models": {name: {"source": "clinical"} for name in ("one", "two", "three")},
}


@pytest.fixture
def bundling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients().drop(columns="split").to_csv("patients.csv", index=False)

    def of(**more):
        (path := tmp_path / "config.yaml").write_text(
            yaml.safe_dump(CONFIG | more, sort_keys=False)
        )
        return BundleSpecs(Specs(make_plan(survey_study(read_config(path, {})))))

    return of


@pytest.mark.parametrize(
    ("more", "named", "waits"),
    [
        ({"bundles": "two"}, ["two"], True),
        ({"bundles": "two", "primary": "three"}, ["two", "three"], False),
        ({"bundles": "all"}, ["one", "two", "three"], False),
    ],
)
def test_the_primary_model_is_always_bundled(bundling, more, named, waits):
    found = bundling(**more)
    assert (found.named, found.awaits_primary) == (named, waits)


def test_an_id_in_the_title_or_in_an_exclusion_stays_out_of_the_bundle(bundling):
    spec = bundling().spec("msi", "one")
    assert spec["about"]["title"] == "All but (a patient)"
    assert spec["about"]["left_out"] == ["(a patient) withdrew in 2021."]
    assert "P7" not in json.dumps(spec)
