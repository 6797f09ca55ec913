"""Each test runs in an empty study folder."""

from pathlib import Path

import pytest

from msiscreen.study.errors import StudyError
from msiscreen.study.patient_ids import by_patient
from msiscreen.study.spreadsheet import read_table


@pytest.fixture(autouse=True)
def _in_a_study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, content=""):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def table_of(write):
    """A table by patient, from a file's text."""

    def table_of(text):
        write("t.csv", text)
        return by_patient(read_table("t.csv", ["patient"]), "patient")

    return table_of


@pytest.fixture
def column_of(table_of):
    """A table whose column `x` holds these cells, for the patients P0, P1 and so on."""

    def column_of(cells, separator="\t"):
        rows = [f'P{at}{separator}"{cell}"' for at, cell in enumerate(cells)]
        return table_of("\n".join([f"patient{separator}x", *rows]))

    return column_of


@pytest.fixture
def refusal():
    """The one message with which a call is refused."""

    def refusal(call, *arguments):
        with pytest.raises(StudyError) as caught:
            call(*arguments)
        assert len(caught.value.args) == 1, caught.value.args
        return str(caught.value)

    return refusal
