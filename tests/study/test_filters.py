import pytest
from pydantic import TypeAdapter

from msiscreen.study.config.where import Where
from msiscreen.study.filters import absent_values, matches

where = TypeAdapter(Where).validate_python
TABLE = """patient;prep;age;seen
A;Good;49,5;31.12.2020
B;poor ;50;01.01.2021 08:30
C;;70;02.03.2021
D;N/A;;
"""


@pytest.mark.parametrize(
    ("conditions", "chosen"),
    [
        ({"prep": ["good"]}, "A"),
        ({"prep": "POOR"}, "B"),
        ({"prep": "missing"}, "CD"),
        ({"prep": ["poor", "missing"]}, "BCD"),
        ({"prep": {"not": ["poor"]}}, "ACD"),
        ({"prep": {"not": "missing"}}, "AB"),
        ({"age": {"from": 50, "to": 70}}, "BC"),
        ({"seen": {"to": "2021-01-01"}}, "AB"),
        ({"seen": {"from": "2021-03-01"}}, "C"),
        ({"age": {"to": 60}, "prep": ["poor"]}, "B"),
    ],
)
def test_a_filter_chooses_the_rows_that_meet_all_of_it(table_of, conditions, chosen):
    found = matches(table_of(TABLE), where(conditions))
    assert "".join(found.index[found]) == chosen


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({"prep": {"from": 5}}, "row 2 (patient A): 'Good' in 'prep' is not a number"),
        ({"seen": {"from": "01/02/2021"}}, "a date as 2021-03-31"),
        ({"age": {"from": 70, "to": 50}}, "Swap the limits"),
        ({"agee": [50]}, "Did you mean 'age'"),
    ],
)
def test_a_filter_that_cannot_apply_is_refused(table_of, refusal, conditions, words):
    assert words in refusal(matches, table_of(TABLE), where(conditions))


def test_a_value_that_no_row_has_is_pointed_out(table_of):
    (note,) = absent_values(table_of(TABLE), where({"prep": {"not": ["pooor", "good", "missing"]}}))
    assert "Did you mean 'poor'" in note


def test_a_filter_on_yes_takes_its_synonyms(table_of):
    table = table_of("patient,treated\nA,Y\nB,TRUE\nC,n\nD,yearly\n")
    assert matches(table, where({"treated": "yes"})).tolist() == [True, True, False, False]
    assert list(absent_values(table, where({"treated": ["yes", "no"]}))) == []
