import pytest
from pydantic import TypeAdapter

from msiscreen.study.config.sources import Source
from msiscreen.study.files import find_files


def find(**keys):
    source = TypeAdapter(Source).validate_python({"kind": "endoscopy", **keys})
    return find_files("frames", source, ["P1", "P2"], "case")


@pytest.fixture(autouse=True)
def _frames(_in_a_study_folder, write):
    write("d/a.jpg"), write("d/b.jpg")


def test_a_manifest_gives_filters_and_counts_files(write):
    write(
        "d/m.csv",
        "Case;File;prep\np1;d\\a.jpg;good\nP1;a.jpg;good\nP2;b.jpg;poor\nP9;c;good\nP2;;\n",
    )
    found = find(manifest="d/m.csv", where={"prep": {"not": "poor"}})
    assert found.items == {"P1": [{"file": "d/a.jpg"}]}
    assert (found.filtered, found.unmatched) == ({"P2": ["d/b.jpg"]}, ["c"])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("P1,d/a.jpg\nP2,d/x.jpg\nP2,d/y.jpg", "row 3 (patient P2): d/x.jpg does not exist"),
        ("P1,d/a.jpg\nP2,d/../d/a.jpg", "is listed for both P1 and P2"),
        ("1,d/a.jpg", "no row gives a file for a patient"),
    ],
)
def test_a_faulty_manifest_gives_one_message(write, refusal, rows, words):
    write("m.csv", "patient,file\n" + rows)
    assert words in refusal(lambda: find(manifest="m.csv"))


def test_a_pattern_that_matches_nothing_shows_what_is_there(refusal):
    assert "It finds d/a.jpg, d/b.jpg" in refusal(lambda: find(files="d/{patient}.jpg"))
    assert "Relative paths start" in refusal(lambda: find(files="e/{patient}.jpg"))
