import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from msiscreen.study.outputs import link, read_csv, replacing, write_csv


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.lists(st.text("=+-@'\",.\t\r\n 01aé", max_size=5), min_size=1, max_size=4))
@example(["007", "NA", "1e5", "None", "'=1", "a\rb", " "])
def test_any_text_comes_back_as_it_was_written(texts):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        write_csv(pd.DataFrame({"=name": texts}), path)
        assert list(read_csv(path)["=name"]) == texts


def test_a_spreadsheet_runs_no_text_as_a_formula():
    path = Path("t.csv")
    write_csv(pd.DataFrame({"x": ["=1+1", "@a", "+ve", "-", "-2"], "y": -1.5}), path)
    assert path.read_text().split()[1:] == [
        f"{cell},-1.5" for cell in ("'=1+1", "'@a", "'+ve", "-", "-2")
    ]


def test_numbers_keep_nine_digits_or_all():
    path, table = Path("t.csv"), pd.DataFrame({"id": ["a", None], "p": [1 / 3, None]})
    write_csv(table, path)
    assert path.read_text() == "id,p\na,0.333333333\n,\n"
    write_csv(table, path, digits=None)
    assert read_csv(path, {"p": "float64"})["p"].equals(table["p"])


def test_a_failed_write_leaves_the_old_file_and_nothing_else(write):
    path = write("out/t.csv", "old")

    def fail():
        with replacing(path) as partial:
            partial.write_text("half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_linked_file_outlives_its_source(write):
    source, target = write("a", "new"), write("out/b", "old")
    link(source, target)
    link(source, target)
    source.unlink()
    assert [file.read_text() for file in target.parent.iterdir()] == ["new"]
