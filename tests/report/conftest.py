"""Two finished studies: one with hostile text in its table, one with the least of everything."""

import numpy as np
import pytest
from scored_studies import write_patients
from studies import msiscreen, write_config


@pytest.fixture(scope="session")
def hostile():
    return ["<img src=x onerror=alert(1)>", "=1+1", r"$\frac{$ 北京", "w" * 150]


@pytest.fixture(scope="session")
def study(tmp_path_factory, hostile):
    folder = tmp_path_factory.mktemp("study")
    config = write_patients(folder, ward=np.resize(hostile, 160))
    config["models"]["clinical_lr"] = {"source": "clinical", "learner": "logistic"}
    config |= {
        "title": "</title><script>document.write('run')</script>",
        "site": "hospital",
        "rule_out": {"sensitivity": 0.9},
        "sources": {"clinical": {"kind": "table", "columns": ["age", "sex"]}},
        "report": {"columns": ["age", "ward"], "subgroups": ["ward"]},
    }
    write_config(folder, config)
    msiscreen("run", folder, "--cores=1")
    return folder


@pytest.fixture(scope="session")
def bare_study(tmp_path_factory):
    """One imported model, no source, no site, no test set, and an external cohort of negatives."""
    folder = tmp_path_factory.mktemp("bare")
    config = write_patients(folder, 60, age="", sex="", late=(np.arange(60) % 10 == 3) * 1)
    config |= {"split": {"test": 0, "folds": 3}, "external": {"late": {"where": {"late": [1]}}}}
    write_config(folder, config)
    msiscreen("run", folder, "--cores=1")
    return folder
