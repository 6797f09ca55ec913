import pytest
from shared_data import DATA, needs_shared

from msiscreen.study.cohort import read_cohort
from msiscreen.study.config.file import parse_config
from msiscreen.study.errors import Mistakes, StudyError

TABLE = """patient,hospital,age,stage,treated,msi
P3,Leeds,70,II,no,MSS
P1,Zürich,61.5,I,no,MSI-H
P2,Leeds,,III,yes,pending
P4,Porto,55,I,no,
"""
CONFIG = {
    "patients": "t.csv",
    "site": "hospital",
    "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": ["MSS", "MSI-L"]}},
    "exclude": [{"reason": "Treated", "where": {"treated": "yes"}}],
    "external": {"porto": {"where": {"hospital": "Porto"}}},
    "models": {"lr": {"source": "clinical", "learner": "logistic"}},
}
UNDERSTOOD = """patient,msi,hospital,age,stage,external,left_out
P1,1.0,Zürich,61.5,I,,
P2,,Leeds,,III,,Treated
P3,0.0,Leeds,70.0,II,,
P4,,Porto,55.0,I,porto,
"""


def cohort_of(changes=(), **source):
    source = {"kind": "table", **(source or {"columns": ["age", "stage"]})}
    mistakes = Mistakes()
    config = parse_config({**CONFIG, "sources": {"clinical": source}, **dict(changes)})
    cohort = read_cohort(config, mistakes)
    mistakes.raise_any()
    return cohort


@pytest.fixture(autouse=True)
def _patients(_in_a_study_folder, write):
    write("t.csv", TABLE)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        ("sep=;\nStudy\n" + TABLE.replace(",", ";").replace(".", ",")).encode("cp1252"),
        TABLE.replace(",", "\t").replace("MSS", " mss").replace("age", "AGE").encode("utf-16"),
    ],
)
def test_each_way_of_saving_gives_the_same_cohort(write, content):
    write("t.csv", content)
    assert cohort_of().as_table("hospital").to_csv() == UNDERSTOOD


def test_columns_that_are_not_named_never_matter(write):
    header, *rows = TABLE.splitlines()
    rows = [f'{row},{at},"1,{at}",x' for at, row in enumerate([*rows, rows[0], ",,,,,"])]
    write("t.csv", "\n".join([header + ",sample,note,note", *rows]))
    assert cohort_of().as_table("hospital").to_csv() == UNDERSTOOD


def test_only_labelled_patients_of_the_study_itself_are_divided():
    assert cohort_of().development("msi").to_dict() == {"P1": 1, "P3": 0}


def test_the_first_exclusion_that_applies_gives_the_reason():
    exclude = [*CONFIG["exclude"], {"reason": "Leeds", "where": {"hospital": "Leeds"}}]
    left_out = cohort_of({"exclude": exclude}).patients["left_out"]
    assert list(left_out) == ["", "Treated", "Leeds", ""]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"id": "patients"}, "Did you mean 'patient'"),
        ({"site": "hospitl"}, "Did you mean 'hospital'"),
        ({"exclude": [{"reason": "r", "where": {"treatd": "yes"}}]}, "Did you mean 'treated'"),
        ({"external": {"porto": {"where": {"hospital": "Portoo"}}}}, "Did you mean 'Porto'"),
        ({"external": {"again": {"patients": "t.csv"}}}, "external.again shares P3"),
    ],
)
def test_one_slip_gives_one_message(refusal, changes, words):
    assert words in refusal(cohort_of, changes)


@pytest.mark.parametrize("column", ["MSI", "patient", "hospital"])
def test_the_label_id_and_site_are_never_features(refusal, column):
    assert "Remove it from `columns`" in refusal(lambda: cohort_of(columns=["age", column]))


def test_one_column_under_two_spellings_is_not_used_twice(refusal):
    assert "'Age' is listed twice" in refusal(lambda: cohort_of(columns=["age", "Age"]))


def test_an_external_table_joins_in_the_studys_spelling(write):
    write("other.csv", "MSI;Patient;age;stage;treated;year\nMSS;Q1;4,5;i;no;1\nMSS;Q2;5;I;no;2\n")
    cohort = cohort_of({"external": {"lyon": {"patients": "other.csv", "where": {"year": 1}}}})
    assert cohort.as_table("hospital").to_csv().endswith(",\nQ1,0.0,lyon,4.5,I,lyon,\n")


def test_a_second_table_gives_all_its_columns_but_the_label(write, refusal):
    write("labs.csv", "patient,cea,msi\np1,2.5,MSI-H\nP9,high,MSS\n")
    assert cohort_of(file="labs.csv").rows["clinical"].to_dict() == {"cea": {"P1": 2.5}}
    write("labs.csv", "patient,cea\n1,2.5\n")
    assert "none of its IDs" in refusal(lambda: cohort_of(file="labs.csv"))


def test_two_columns_of_one_name_both_stay_in_the_table(write):
    write("labs.csv", "patient,age\nP1,3\n")
    sources = {
        "clinical": {"kind": "table", "columns": "age"},
        "labs": {"kind": "table", "file": "labs.csv"},
    }
    row = cohort_of({"sources": sources}).as_table(None).loc["P1"]
    assert (row["age"], row["labs.age"]) == (61.5, 3)


@needs_shared
@pytest.mark.parametrize(
    ("file", "id_", "label", "columns", "where", "counts"),
    [
        (
            "SR386_labels.csv",
            "case_id",
            "mmr_loss_binary",
            ["age_at_diagnosis", "sex", "pT"],
            None,
            (427, 32),
        ),
        (
            "cptac_coad.csv",
            "Patient ID",
            "MSI Status",
            ["AGE", "Sex", "Tumor Site"],
            None,
            (105, 24),
        ),
        (
            "cptac_cbioportal_sample.txt",
            "PATIENT_ID",
            "MSI_STATUS",
            ["PRIMARY_SITE"],
            None,
            (105, 24),
        ),
        (
            "cptac_cbioportal_sample.txt",
            "Patient Identifier",
            "MSI Status",
            ["Protein"],
            None,
            (105, 24),
        ),
        (
            "tcga_liu2018.xlsx",
            "TCGA Participant Barcode",
            "MSI Status",
            ["Gender", "Stage"],
            {"TCGA Project Code": {"not": ["COAD", "READ"]}},
            (457, 65),
        ),
    ],
)
def test_public_tables_read_as_they_are(file, id_, label, columns, where, counts):
    target = {"column": label, "positive": ["MSI-H", "1"], "negative": ["MSS", "MSI-L", "0"]}
    changes = {
        "patients": str(DATA / "clinical" / file),
        "id": id_,
        "targets": {"msi": target},
        "exclude": [{"reason": "Other organ", "where": where}] if where else [],
        "site": None,
        "external": None,
    }
    labels = cohort_of(changes, columns=columns).development("msi")
    assert (len(labels), labels.sum()) == counts


@needs_shared
def test_a_public_sample_table_joins_the_patients(write):
    file, id_, column = "tcga_cbioportal_sample.txt", "PATIENT_ID", "TUMOR_TYPE"
    write("t.csv", (DATA / "clinical/cohorts.csv").read_text().replace("patient", id_, 1))
    changes = {"id": id_, "exclude": None, "external": None}
    rows = cohort_of(changes, file=str(DATA / "clinical" / file), columns=column).rows["clinical"]
    assert rows[column].str.contains("Mucinous").sum() > 30


def test_a_second_table_may_have_another_name_for_the_id(write):
    write("labs.csv", "cea,Case,case again\n2.5,p3,p3\n7,P1,P1\n")
    rows = cohort_of(file="labs.csv", columns="cea").rows["clinical"]
    assert rows["cea"].to_dict() == {"P1": 7, "P3": 2.5}
    write("labs.csv", "cea,Case\n2.5,p3\n7,P1\n")
    assert list(cohort_of(file="labs.csv").rows["clinical"]) == ["cea"]


@pytest.mark.parametrize(
    ("patients", "labs"),
    [
        (TABLE, "case,sibling,cea\nP1,P3,2\nP3,P1,7\n"),
        (TABLE.replace("\nP", "\n"), "row,case,cea\n1,P3,2\n2,P1,7\n"),
    ],
)
def test_a_second_table_is_never_joined_on_a_doubtful_column(write, refusal, patients, labs):
    write("t.csv", patients), write("labs.csv", labs)
    assert "no column 'patient'" in refusal(lambda: cohort_of(file="labs.csv", columns="cea"))


def two_hospitals(write, own, theirs):
    rows = [f"P{at},Leeds,no,MSS,{value}" for at, value in enumerate(own)]
    rows += [f"Q{at},Porto,no,MSS,{value}" for at, value in enumerate(theirs)]
    write("t.csv", "\n".join(["patient,hospital,treated,msi,x", *rows]))
    return cohort_of({"exclude": []}, columns=["x"])


@pytest.mark.parametrize(
    ("own", "theirs", "read"),
    [
        ("Male Female", "m F M f M", "Male Female Male Female Male Female Male"),
        ("M F", "male female male male male", "M F M F M M M"),
        ("yes Y yes no", "TRUE FALSE n", "yes yes yes no yes no no"),
    ],
)
def test_another_hospitals_words_for_sex_and_yes_become_the_studys(write, own, theirs, read):
    cohort = two_hospitals(write, own.split(), theirs.split())
    assert (cohort.rows["clinical"]["x"].tolist(), cohort.notes) == (read.split(), [])


def test_a_cohort_written_in_other_categories_is_refused_and_a_rare_one_is_noted(write):
    own = ["left", "right", "rectum"]
    with pytest.raises(
        StudyError, match=r"external.porto: 5 of 6 .* Q0, have L, R in 'x'.* rectum"
    ):
        two_hospitals(write, own, [*"LRRLR", "left"])
    (note,) = two_hospitals(write, own, [*own, "caecum"]).notes
    assert "1 of 4 patients, such as Q3, have caecum in 'x'" in note


def test_the_column_that_picks_a_cohort_may_differ_in_it(write):
    rows = [f"P{at},{site},no,MSS" for at, site in enumerate(["Leeds", "Bern", *["Porto"] * 6])]
    write("t.csv", "\n".join(["patient,hospital,treated,msi", *rows]))
    (note,) = cohort_of({"site": None, "exclude": []}, columns=["hospital"]).notes
    assert "6 of 6 patients" in note
