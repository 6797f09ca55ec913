from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_shared

from msiscreen.cli.starting import init
from msiscreen.pipeline.survey import survey_study
from msiscreen.study.config.file import DEFAULT_CONFIG, read_config
from msiscreen.study.errors import StudyError

SIZE = 80
IS_POSITIVE = np.arange(SIZE) % 4 == 0


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labelled(positive, negative):
    return np.where(IS_POSITIVE, positive, negative)


def drafted(columns, **options):
    """The text of the draft for a synthetic table with these further columns."""
    random = np.random.default_rng(0)
    usual = {"No": range(1, SIZE + 1), "PatientID": [f"{at:03}" for at in range(SIZE)]}
    table = pd.DataFrame({**usual, "age": random.integers(40, 90, SIZE), **columns})
    Path("t.csv").write_text("Colorectal cases\n\n" + table.to_csv(index=False, sep=";"))
    init(Path(), patients=Path("t.csv"), **options)
    return DEFAULT_CONFIG.read_text()


@pytest.mark.parametrize(
    ("header", "positive", "negative"),
    [
        ("Result", "MSI high", "MSS"),
        ("MMR status", "deficient", "proficient"),
        ("mmr_loss", "1", "0"),
        ("MSI-H", "yes", "no"),
        ("MLH1", "lost", "intact"),
    ],
)
def test_a_draft_with_clear_words_is_a_study_as_it_stands(header, positive, negative):
    drafted({header: labelled(positive, negative), "Hospital": ["A", "B"] * (SIZE // 2)})
    config = read_config(DEFAULT_CONFIG)
    assert (config.patients, config.id, config.site) == ("t.csv", "PatientID", "Hospital")
    assert config.sources["clinical"].columns == ["age"]
    assert list(survey_study(config).cohort.labels["msi"]) == list(IS_POSITIVE)


@pytest.mark.parametrize(
    "columns",
    [
        {"MLH1": labelled("negative", "positive"), "PMS2": labelled("-", "+")},
        {"MMR": labelled(0, 1)},
        {"MSS": labelled("no", "yes")},
        {"MSI tested": labelled("yes", "no")},
        {"MSI": labelled(2, np.arange(SIZE) % 3 // 2)},
        {"MSI": labelled("MSI+", "MSI-")},
        {},
    ],
)
def test_a_doubtful_label_is_left_for_the_user_to_fill_in(columns):
    drafted(columns)
    with pytest.raises(StudyError, match=r"targets\.msi\.positive: this is empty"):
        read_config(DEFAULT_CONFIG)


def test_a_misspelt_label_is_shown_and_stops_the_study():
    labels = ["MSI-X", "failed", *labelled("MSI-H", "MSS")[2:]]
    assert "List as positive, negative or unknown: MSI-X (1)" in drafted({"msi": labels})
    with pytest.raises(StudyError, match=r"^[^\n]*'MSI-X' in 'msi' is neither[^\n]*$"):
        survey_study(read_config(DEFAULT_CONFIG))


def test_each_column_that_is_left_out_has_its_reason():
    random = np.random.default_rng(1)
    flawed = {
        "MSH2": (random.choice(["lost", "intact"], SIZE), "may restate the label"),
        "assay": (labelled(9, 0) + random.random(SIZE), "restates the label"),
        "OS months": (random.integers(60, size=SIZE), "not known at diagnosis"),
        "Surname": (random.choice(["Abe", "Bo"], SIZE), "an ID, a name or a date"),
        "seen": (pd.date_range("2020", periods=SIZE), "dates"),
        "cea": (["2,5", "7O", *range(SIZE - 2)], "row 5 is not a number"),
        "grade": (["1", "2", "3", "2?"] * (SIZE // 4), "is not a number"),
        "remark": ([f"remark {at}" for at in range(SIZE)], "80 different texts"),
        "weight": ([70, 80, None, None] * (SIZE // 4), "empty for 50%"),
        "fold": (random.integers(5, size=SIZE), "the study's own tables"),
    }
    columns = {name: cells for name, (cells, _) in flawed.items()}
    stages = random.choice(["1", "2", "3", "3C"], SIZE)
    text = drafted({"msi": labelled("MSI-H", "MSS"), "stage": stages, **columns})
    for name, (_, reason) in flawed.items():
        assert reason in next(line for line in text.splitlines() if f"# - {name} " in line)
    assert "Abe" not in text
    source = read_config(DEFAULT_CONFIG).sources["clinical"]
    assert (source.columns, source.categories) == (["age", "stage"], ["stage"])


def test_any_header_and_value_comes_back_from_the_config_as_it_was():
    headers = ["a: b", "#x", "[z], {y}", "null", "no.\x07", 'it\'s "so"', "Größe\n(cm)", "<<", "*"]
    cells = np.random.default_rng(2).integers(9, size=(len(headers), SIZE))
    drafted(
        {"BRAF: #1": labelled("yes", "no"), **dict(zip(headers, cells, strict=True))},
        label="braf: #1",
    )
    survey = survey_study(read_config(DEFAULT_CONFIG))
    assert list(survey.cohort.labels["braf_1"]) == list(IS_POSITIVE)
    assert list(survey.cohort.rows["clinical"])[1:] == [" ".join(own.split()) for own in headers]


def test_a_table_that_cannot_be_drafted_leaves_no_study():
    Path("t.csv").write_text("sex,msi\n" + "female,MSS\nmale,MSI-H\n" * 9)
    with pytest.raises(StudyError, match="Name it with --id"):
        init(Path("study"), patients=Path("t.csv"))
    with pytest.raises(StudyError, match="Did you mean 'msi'"):
        init(Path("study"), patients=Path("t.csv"), id_column="sex", label="mis")
    assert not Path("study").exists()


@needs_shared
@pytest.mark.parametrize(
    ("file", "positives", "kept", "leaks"),
    [
        ("tcga_liu2018.xlsx", 142, "Gender", "MS_|n_|Mutation|Hyperm|MLH1|CMS|Subtype|arm_|Vital"),
        ("SR386_labels.csv", 32, "stage", "mmr|braf|death|died"),
        ("cptac_coad.csv", 24, "Tumor Site", "Mutation|Genome|Phenotype|TMB|OS |DFS "),
        ("cptac_cbioportal_sample.txt", 24, "Primary Site", "TMB"),
    ],
)
def test_a_published_table_is_drafted_without_its_known_leaks(file, positives, kept, leaks):
    init(Path(), patients=DATA / "clinical" / file)
    cohort = survey_study(read_config(DEFAULT_CONFIG)).cohort
    assert cohort.labels["msi"].sum() == positives
    assert kept in cohort.rows["clinical"]
    assert not cohort.rows["clinical"].columns.str.contains(leaks).any()
