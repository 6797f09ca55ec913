from datetime import date

import pytest

from msiscreen.study.columns import days, feature, numbers
from msiscreen.study.patient_ids import join_ids


def as_feature(table, as_category=False):
    return feature([table], "x", table.cells.index, as_category)


def test_ids_keep_their_zeros_and_lose_excels_decimal(table_of):
    assert list(table_of("patient,x\n007,a\n12.0,b\n").cells.index) == ["007", "12"]


def test_a_total_is_skipped_only_in_the_place_of_an_id(table_of):
    table = table_of("colectomy,patient,x\nTotal,P1,2\n,Total:,2\n")
    assert list(table.cells.index) == ["P1"]
    assert "row 3: skipped" in table.notes[0]


def test_summaries_and_rows_of_failed_formulas_are_no_patients(table_of):
    table = table_of("patient,x\nNA,2\n#N/A,#N/A\nTotal (n=1),2\nMedian,2\n")
    assert list(table.cells.index) == ["NA"]


def test_repeated_rows_merge_with_a_note(table_of):
    table = table_of("patient,x,y\nP1,Left,\np1 ,left,N/A\n")
    assert list(table.cells.index) == ["P1"]
    assert "repeated rows" in table.notes[0]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("P1,a\nP2,a\nP1,b", "rows 2, 4: the ID P1 is repeated, and its rows differ in x"),
        ("P1,a\nNULL,b", "row 3: 'patient' is empty"),
        ("P1,a\n,b", "row 3: 'patient' is empty"),
        ("1.23457E+11,a", "row 2: a spreadsheet has rounded the ID"),
    ],
)
def test_a_faulty_id_is_refused_with_its_row(table_of, refusal, rows, words):
    assert words in refusal(table_of, "patient,x\n" + rows)


def test_ids_that_lost_their_zeros_do_not_go_astray(table_of, refusal):
    table = table_of("patient,x\n7,a\n107,b\n")
    assert "writes this ID as 007" in refusal(join_ids, table, ["007", "107"])
    assert join_ids(table, ["7", "007"]) == {"7": "7"}


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,5", "1.234", "<0,5"], ";", [1.5, 1234, 0.5]),
        (["1.5", "1,234"], ",", [1.5, 1234]),
        (["1,234", "7"], ";", [1.234, 7]),
        (["1.234", "7"], ",", [1.234, 7]),
        (["2.0", "1.234"], ";", [2, 1.234]),
        (["1,5", "2.5"], "\t", [1.5, 2.5]),
    ],
)
def test_the_decimal_mark_is_read_from_the_column(column_of, cells, separator, values):
    assert list(numbers(column_of(cells, separator), "x")) == values


@pytest.mark.parametrize(
    "text",
    ["patient;x\nP1;1.234", 'patient,x\nP1,"1,234"', 'patient,x,exons\nP1,1.234,"2,3"'],
)
def test_a_mark_that_could_be_either_is_never_guessed(table_of, refusal, text):
    assert "could have a decimal or a thousands mark" in refusal(numbers, table_of(text), "x")


def test_thousands_are_read_where_separator_and_other_columns_agree(table_of):
    assert list(numbers(table_of("patient;x;cea\nP1;1.234;2,5"), "x")) == [1234]


def test_one_date_settles_the_order_of_day_and_month(column_of, refusal):
    assert days(column_of(["01/02/2021", "13/02/2021"]), "x")["P0"] == date(2021, 2, 1).toordinal()
    assert days(column_of(["01/02/2021", "02/13/2021"]), "x")["P0"] == date(2021, 1, 2).toordinal()
    assert "day/month or month/day" in refusal(days, column_of(["01/02/2021"]), "x")


def test_words_for_no_value_leave_a_column_numeric(column_of):
    column = as_feature(column_of(["61", "N/A", "[Not Available]", "-", "#REF!", "n.d.", "'--"]))
    assert (column.dtype, column.count()) == ("float64", 1)


def test_a_category_takes_its_most_common_spelling(column_of):
    column = as_feature(column_of(["Left", "left ", "LEFT.", "left", "None", "n/a"]))
    assert list(column) == ["left"] * 4 + ["None", None]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["61", "7O", "55"], "row 3 (patient P1): '7O' in 'x' is not a number"),
        (["1", "2", "none"], "'none' in 'x' is not a number"),
        ([*"123456", *["pending"] * 9], "'pending' in 'x' is not a number"),
        (["2021-03-04", "2021-03-05"], "holds dates"),
        (["2021-03", "Mar-21", "04/2021"], "holds dates"),
        (["2021年3月4日", "2021年3月5日"], "holds dates"),
        ([*["none"] * 50, *(f"seen by doctor {name}" for name in "ABCDEFGH")], "9 different texts"),
        ([f"{size} mm" for size in range(6)], "numbers with units"),
        ([f"remark {number}" for number in range(20)], "20 different texts"),
    ],
)
def test_numbers_dates_and_free_text_never_become_categories(column_of, refusal, cells, words):
    assert words in refusal(as_feature, column_of(cells))


def test_codes_become_categories_on_request(column_of):
    assert list(as_feature(column_of(["1", "1.0", "3C"]), as_category=True)) == ["1", "1", "3C"]


def test_a_left_out_patients_typo_is_no_mistake(column_of):
    table = column_of(["61", "7O"])
    assert feature([table], "x", table.cells.index[:1], False)["P0"] == 61
