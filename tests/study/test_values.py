from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msiscreen.study.values import day, fold, number, ordinary_numbers

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@pytest.mark.parametrize(
    "typed", [" msi-h ", "MSI–H", "MSI-H.", "MSI-H\0", "\u200bMSI\u2011H\u00a0", "\uff2dSI-H"]
)
def test_spellings_of_one_word_are_equal(typed):
    assert fold(typed) == fold("MSI-H")


@pytest.mark.parametrize("pair", [("007", "7"), ("MSI", "MSI-H"), ("1.1", "1.10"), ("10", "1")])
def test_different_ids_stay_different(pair):
    assert fold(pair[0]) != fold(pair[1])


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("<0.5", ".", 0.5),
        ("> 1000", ".", 1000),
        ("−2,5", ",", -2.5),
        ("1 234,5", ",", 1234.5),
        ("1\u2019234.5", ".", 1234.5),
        ("45 %", ".", 45),
        ("1E-120", ".", 1e-120),
        ("\uff18.5", ".", 8.5),
        *((text, ".", None) for text in ("1e999", "inf", "1_0", "1,2", "3C", "1.2.3", "5-10")),
    ],
)
def test_a_cell_gives_its_number_or_none(text, mark, value):
    assert number(text, mark) == value


@seeded
@given(st.floats(-1e9, 1e9))
def test_a_number_is_the_same_in_english_and_german_writing(value):
    english = f"{value:,.2f}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert number(english, ".") == number(german, ",") == round(value, 2)


@seeded
@given(st.dates(date(1900, 1, 1), date(2099, 1, 1)))
def test_a_date_is_the_same_in_each_spelling(when):
    styles = ["%Y-%m-%d", "%Y/%m/%d 13:05", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d", "%d%b%Y"]
    assert {day(when.strftime(style), day_first=True) for style in styles} == {when}
    assert day(when.strftime("%m/%d/%Y"), day_first=False) == when


@seeded
@given(st.lists(st.from_regex(r"[+-]?[0-2]{1,4}([.,][0-2]{1,4})?(e-?1{1,3})?", fullmatch=True)))
def test_the_quick_way_takes_only_numbers_that_no_decimal_mark_changes(texts):
    for text, value in ordinary_numbers(["1.234", "-1,234", *texts]).items():
        assert {number(text, mark) for mark in ".,"} - {None} == {value}


def test_a_two_digit_year_is_never_in_the_future():
    assert day("01/02/65", day_first=True) == date(1965, 2, 1)
    assert day("01/02/21", day_first=True) == date(2021, 2, 1)
