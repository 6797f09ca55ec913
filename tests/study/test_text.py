import gzip
import random
from pathlib import Path

import pytest

from msiscreen.study import text
from msiscreen.study.errors import StudyError
from msiscreen.study.text import at_home, read_text

WESTERN = "patient,site\nP1,Zürich\nP2,São João\nP3,côlon droit\n"
CHINESE = "患者,部位\nP1,左半结肠\nP2,右半结肠\nP3,直肠\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        *((WESTERN, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        (CHINESE, "gbk"),
        (CHINESE, "utf-8"),
        ("patient,name\nP1,Baë Törä-Gaçnéré\n" + "P2,x\n" * 40, "utf-8"),
    ],
)
def test_what_excel_saves_is_read_as_it_was_typed(write, content, encoding):
    assert read_text(write("t.csv", content.encode(encoding))) == content


def test_rows_in_two_encodings_never_make_two_categories_of_one(write, refusal):
    file = write("t.csv", WESTERN.encode() + "P4,Zürich\n".encode("cp1252"))
    assert "different encodings" in refusal(read_text, file)


def test_a_binary_file_is_refused(write, refusal):
    for content in (random.Random(0).randbytes(3000), b"II*\0\x08\0\0\0\x01\x03"):
        assert "t.csv: this is not readable text" in refusal(read_text, write("t.csv", content))


def test_a_file_past_the_limit_is_refused(write, refusal, monkeypatch):
    monkeypatch.setattr(text, "MOST_BYTES", 10)
    assert "t.csv: over" in refusal(read_text, write("t.csv", WESTERN))


def test_a_path_that_the_system_refuses_gives_a_message(refusal):
    assert "Check the path" in refusal(read_text, Path("x" * 300))


def test_only_a_tilde_with_a_slash_means_home():
    assert at_home("~/t.csv") == Path.home() / "t.csv"
    assert at_home("~$t.xlsx") == Path("~$t.xlsx")


def test_a_gzipped_table_reads_as_its_content_and_a_cut_one_is_named(tmp_path):
    file = tmp_path / "table.csv.gz"
    file.write_bytes(gzip.compress(b"patient,age\nP1,60\n"))
    assert read_text(file) == "patient,age\nP1,60\n"
    file.write_bytes(file.read_bytes()[:20])
    with pytest.raises(StudyError, match="gzip file is damaged"):
        read_text(file)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1252") for word in ("°C", "Größe", "localização", "Müller", "µg/l", "É")),
        *((word, "gbk") for word in ("男", "否", "患者", "T3期", "III期", "王喆")),
    ],
)
def test_one_word_tells_western_from_chinese_text(write, word, encoding):
    content = "patient,x\n" + "P1,other\n" * 300 + f"P2,{word}\n"
    assert read_text(write("t.csv", content.encode(encoding))) == content
