import pytest

from msiscreen.study.spreadsheet import read_table

WANTED = ["patient", "msi_status"]
CLEAN = "patient,age,msi_status\n007,61,MSS\n008,,MSI-H\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Patients, by age, sex, side, stage and status\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("S\n", "S,\n").replace("H\n", "H,\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("patient,age,msi_status", "Patient,AGE,MSI  Status"),
    "repeated header": CLEAN.replace("008", "patient,age,msi_status\n008"),
    "comment": CLEAN.replace("008", "# second batch, from 2021\n008"),
    "joined files": "\ufeff" + CLEAN.replace("008", '\ufeff"patient",age,msi_status\n008'),
    "SQL Server": CLEAN.replace("007", "-------,---,---\n007") + "\n(2 rows affected)\n",
    "zeros kept by a formula": CLEAN.replace("007", '="007"').replace("008", '"=""008"""'),
    "starred footnote": CLEAN + "* estimated\n",
    "footnotes": CLEAN + "-----\nExported on Monday morning\n",
    "indented footnote": "".join(f",{line}\n" for line in [*CLEAN.split(), "As of May"]),
    "cBioPortal": "#Patient,Age,MSI Status\n#ID,Years,Result\n#STRING,NUMBER,STRING\n#1,1,1\n"
    + CLEAN,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_users_save_it_reads_as_the_clean_one(write, form):
    write("t.csv", SAVED[form])
    table = read_table("t.csv", WANTED)
    found = [list(table.column(name)) for name in ("patient", "age", "msi_status")]
    assert found == [["007", "008"], ["61", ""], ["MSS", "MSI-H"]]


def test_a_patient_with_only_an_id_is_no_footnote(table_of):
    table = table_of("patient,msi\nSite A 1,MSS\n#3,\nSite A 2,\n")
    assert list(table.cells.index) == ["Site A 1", "#3", "Site A 2"]


def test_a_message_counts_rows_as_the_spreadsheet_does(table_of):
    table = table_of('Title\n\npatient,note\nP1,"two\nlines"\n\nP2,x\n')
    assert table.place("P2") == "t.csv, row 6 (patient P2)"


@pytest.mark.parametrize("row", ["009,6,1,MSS", "009,6,1,"])
def test_a_row_whose_values_slipped_is_refused(write, refusal, row):
    write("t.csv", CLEAN + row)
    assert "row 4: more cells than the header" in refusal(read_table, "t.csv", WANTED)


@pytest.mark.parametrize("content", ["", "\n\n", "patient,msi_status\n"])
def test_a_file_without_rows_is_refused(write, refusal, content):
    write("t.csv", content)
    assert "t.csv: there are no rows" in refusal(read_table, "t.csv", WANTED)


def test_an_absent_file_is_named(refusal):
    assert "gone.csv: no such file" in refusal(read_table, "gone.csv", WANTED)


def test_a_misspelt_or_repeated_column_is_refused_only_when_read(table_of, refusal):
    table = table_of("patient,note,note,stage\nP1,a,b,II\n")
    assert list(table.column("Stage")) == ["II"]
    assert "Did you mean 'stage'" in refusal(table.keeping(["stag"]).column, "stag")
    assert "2 columns are named 'note'" in refusal(table.column, "note")


def test_a_path_can_be_had_with_its_inner_spaces(table_of):
    table = table_of("patient,file\nP1, a  b.jpg \n")
    assert (table.verbatim("file")["P1"], table.column("file")["P1"]) == ("a  b.jpg", "a b.jpg")
