import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest

from msiscreen.study.spreadsheet import read_table

WANTED = ["patient", "msi"]
ROWS = [WANTED, ["P1", "MSS"], ["P2", "MSI-H"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_the_sheet_with_the_columns_is_found():
    workbook(Codes=[["column", "meaning"], ["msi", "status"]], Empty=[], Data=ROWS).save("t.xlsx")
    assert list(read_table("t.xlsx", WANTED).column("msi")) == ["MSS", "MSI-H"]


def test_two_fitting_sheets_need_a_name_unless_one_is_hidden(refusal):
    book = workbook(Old=ROWS[:2], New=ROWS)
    book.save("t.xlsx")
    assert "sheets Old and New" in refusal(read_table, "t.xlsx", WANTED)
    assert "Did you mean 'New'" in refusal(read_table, "t.xlsx", WANTED, "Neww")
    assert len(read_table("t.xlsx", WANTED, "old").cells) == 1
    book["Old"].sheet_state = "hidden"
    book.save("t.xlsx")
    assert len(read_table("t.xlsx", WANTED).cells) == 2


def test_typed_cells_read_as_the_user_sees_them():
    workbook(Data=[[], [None, "patient", "seen"], [None, 12.0, date(2021, 3, 4)]]).save("t.xlsx")
    table = read_table("t.xlsx", WANTED)
    assert table.cells.to_dict("index") == {3: {"patient": "12", "seen": "2021-03-04"}}


def test_a_cell_merged_downwards_fills_its_rows():
    book = workbook(Data=[*ROWS, ["P3", None], ["P4", None]])
    book["Data"].merge_cells("B3:B4")
    book.save("t.xlsx")
    assert list(read_table("t.xlsx", WANTED).column("msi")) == ["MSS", "MSI-H", "MSI-H", ""]


def test_merged_cells_keep_their_columns_in_a_table_away_from_the_corner():
    rows = [[*WANTED, "site"], ["P1", "MSS", "A"], ["P2"], ["P3", "MSI-H"], ["P4"], ["P5"]]
    book = workbook(Data=[[], [], *([None, None, *row] for row in rows)])
    for cells in ("D4:D5", "E4:E6", "D6:D7", "A4:A5", "H4:H5"):
        book["Data"].merge_cells(cells)
    book.save("t.xlsx")
    table = read_table("t.xlsx", WANTED)
    assert list(table.column("msi")) == ["MSS", "MSS", "MSI-H", "MSI-H", ""]
    assert list(table.column("site")) == ["A", "A", "A", "", ""]
    assert list(table.rows) == [4, 5, 6, 7, 8]


def test_the_empty_rows_above_a_stray_cell_are_never_held_together():
    book = workbook(Data=ROWS)
    book["Data"]["A50000"] = "-"
    book.save("t.xlsx")
    tracemalloc.start()
    table = read_table("t.xlsx", WANTED)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert list(table.column("patient")) == ["P1", "P2"]
    assert peak < 1_000_000


def test_the_content_and_not_the_extension_tells_the_format(write):
    workbook(Data=ROWS).save("book.csv")
    write("text.xls", "\n".join(map("\t".join, ROWS)))
    assert read_table("book.csv", WANTED).cells.equals(read_table("text.xls", WANTED).cells)


def test_an_opendocument_sheet_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in ROWS
    )
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert list(read_table("t.ods", WANTED).column("msi")) == ["MSS", "MSI-H"]


def test_a_cut_workbook_or_another_zip_is_refused(write, refusal, tmp_path):
    workbook(Data=ROWS).save("t.xlsx")
    write("cut.xlsx", (tmp_path / "t.xlsx").read_bytes()[:900])
    with zipfile.ZipFile("other.xlsx", "w") as archive:
        archive.writestr("a.txt", "a")
    for name in ("cut.xlsx", "other.xlsx"):
        assert f"{name}: cannot be read" in refusal(read_table, name, WANTED)


@pytest.mark.parametrize("notes", [('"big', "", ""), ('"big', '"small', ""), ('"', '"', "")])
def test_a_stray_quote_never_swallows_patients(write, refusal, notes):
    rows = [f"P{at},MSS,{note}\n" for at, note in enumerate(notes)]
    write("t.csv", "patient,msi,note\n" + "".join(rows))
    assert "row 2: a quote" in refusal(read_table, "t.csv", WANTED)


def test_a_long_report_in_a_cell_is_no_mistake(write):
    report = "Colon, sigmoid, resection: adenocarcinoma.\n" * 4000
    write("t.csv", f'patient,msi,report\nP1,MSS,"{report}"\nP2,MSS,a 5" scar\n')
    assert list(read_table("t.csv", WANTED).column("patient")) == ["P1", "P2"]


def test_a_web_page_named_xls_is_named_as_one(write, refusal):
    write("t.xls", "<html><table><tr><td>patient</td></tr></table></html>")
    assert "this is HTML" in refusal(read_table, "t.xls", WANTED)
