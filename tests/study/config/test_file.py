import pytest

from msiscreen.study.config.file import read_config

CONFIG = """patients: t.csv
targets:
  msi: {column: msi, positive: [yes, 01], negative: no}
exclude:
  - {reason: Late, where: {seen: {from: 2021-03-31}}}
split:
  folds: 3
sources:
  clinical: {kind: table, columns: [age]}
  frames: {kind: endoscopy, files: "d/{patient}/*", crop: no}
models:
  lr: {source: clinical, learner: logistic, grid: {C: [0.1, 1]}}
  net: {source: frames, network: resnet18}
ensembles:
  vote: {method: soft, of: [lr, net]}
"""


def test_values_stay_as_typed_unless_the_key_takes_a_number(write):
    config = read_config(write("c.yaml", CONFIG))
    assert (config.targets["msi"].positive, config.targets["msi"].negative) == (
        ["yes", "01"],
        ["no"],
    )
    assert (config.split.folds, config.sources["frames"].crop) == (3, False)
    assert config.models["lr"].grid == {"C": [0.1, 1]}


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        CONFIG.replace(" ", "\u00a0"),
        CONFIG.replace("logistic", "Logistic").replace("table", "TABLE") + "external:\n",
    ],
)
def test_a_config_as_users_save_it_reads_as_the_clean_one(write, content):
    assert read_config(write("a.yaml", content)) == read_config(write("b.yaml", CONFIG))


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("patients:", "patient:", "patient: unknown key. Did you mean 'patients'"),
        ("column: msi", "colum: msi", "targets.msi.colum: unknown key. Did you mean 'column'"),
        ("files:", "file:", "sources.frames.file: unknown key. Did you mean 'files'"),
        ("network:", "netwrk:", "Did you mean 'network'"),
        ("from:", "form:", "Did you mean 'from'"),
        ("kind: table", "kind: tabel", "Did you mean 'table'"),
        ("logistic", "logistc", "Did you mean 'logistic'"),
        ("source: clinical", "source: clinic", "Did you mean 'clinical'"),
        ("source: clinical", "source: frames", "needs a `network`"),
        ("[lr, net]", "[lr, nett]", "Did you mean 'net'"),
        ("[lr, net]", "[lr, lr]", "listed twice"),
        ("method: soft", "method: soft, weights: [1, 2]", "has no effect on a soft ensemble"),
        ("  vote:", "  LR:", "already in use"),
        ("  vote:", "  a/b:", "becomes a file name"),
        ("negative: no", "negative: YES", "has two meanings"),
        ("negative: no", "negative: []", "targets.msi.negative: this is empty"),
        ("{patient}", "P1", "needs {patient}"),
        ("folds: 3", "folds: 2.5", "split.folds: must be a whole number, not '2.5'"),
        ("folds: 3", "test: 20%", "split.test: must be a number"),
        ("folds: 3", "test: 20", "split.test: must be less than 1"),
        ("crop: no", "crop: maybe", "must be true or false"),
        ("  - {reason", "  {reason", "exclude: must be a list"),
        ("t.csv", "[a.csv, b.csv]", "patients: must be text"),
        ("patients: t.csv\n", "", "patients: this key is missing"),
        (
            "split:",
            "patients: u.csv\nsplit:",
            "line 6: the key 'patients' is given twice. Keep one.",
        ),
        ("  folds", "\tfolds", "line 7:"),
        ("t.csv", "t\x1b.csv", "control characters"),
        ("folds: 3", "folds: !!int x", "Remove the tag"),
        (CONFIG, "", "this is no config"),
    ],
)
def test_one_slip_gives_one_message(write, refusal, right, wrong, words):
    message = refusal(read_config, write("c.yaml", CONFIG.replace(right, wrong)))
    assert message.startswith("c.yaml")
    assert words in message
