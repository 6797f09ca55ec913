from pathlib import Path

import pandas as pd
import pytest

from msiscreen.study.config.study import Split
from msiscreen.study.splits import lock_split

PATH = Path("splits/msi.csv")
LABELS = pd.Series({"A": 1, "B": 1, "C": 0, "D": 0})


@pytest.fixture
def places(write):
    def places(text, labels=LABELS):
        split = lock_split(write(PATH, text), labels, Split(folds=2))
        split.save()
        assert lock_split(PATH, labels, Split(folds=2)).table.equals(split.table)
        return {id_: fold or side for id_, side, fold in split.table.itertuples()}

    return places


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("patient,split,fold\nA,cv,0\nB,cv,1\nC,cv,1\nD,test,", "0 1 1 test"),
        ("Patient;Set;Fold\na;Train;1\nb;Val;2,0\nc;train;Fold 2\nd;TEST;-1", "1 2 2 test"),
        ("patient,fold\nA,1\nB,2\nC,2\nD,1", "1 2 2 1"),
        ("patient,fold\nA,0\nB,1\nC,1\nD,test", "0 1 1 test"),
        ("slide,case_id,split\ns1,A,train\ns2,B,test\ns3,C,validate\ns4,D,test", "0 test 1 test"),
        ("patient,split\nB,test\nD,test", "0 test 1 test"),
    ],
)
def test_a_published_split_is_taken_as_it_is(places, text, expected):
    assert places(text) == dict(zip("ABCD", expected.split(), strict=True))


def test_adding_to_a_users_file_loses_nothing_of_it(places):
    rows = 'a,Validate,s1,"x,  y"\na,Validate,s2,\nB,test,s3,\nGone,train,s4,\n'
    text = "From the paper\ncase,set,note,note\n" + rows
    places(text, LABELS[:3])
    assert PATH.read_text().splitlines() == [
        "case,set,note,note,fold",
        'a,Validate,s1,"x,  y",0',
        "a,Validate,s2,,0",
        "B,test,s3,,",
        "Gone,train,s4,,",
        "C,cv,,,1",
    ]
    assert Path("splits/msi.original.csv").read_text() == text


def test_a_complete_file_is_left_untouched(places):
    text = "patient;fold\r\nA;1\r\nB;2\r\nC;2\r\nD;1\r\n"
    places(text)
    assert PATH.read_bytes() == text.encode()


def test_new_patients_follow_the_files_own_folds_and_share(places):
    labels = pd.Series(0, index=[*"ABCDEFGH"])
    found = places("patient,fold\nA,1\nB,2\nC,3\nD,test\n", labels)
    assert sorted(found[id_] for id_ in "EFGH") == ["1", "2", "3", "test"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("patient,split\nA,train\nB,tset", "row 3 (patient B): the split 'tset'"),
        ("patient,fold\nA,1\nB,-1", "row 3 (patient B)"),
        ("patient,fold\nA,1\nB,", "row 3 (patient B)"),
        ("patient,split\nA,train\nA,test", "the ID A is repeated"),
        ("patient,split\nX,train", "none of its IDs"),
        ("patient,label\nA,1", "no column 'split' or 'fold'"),
        ("one,two,split\nA,B,train\nB,A,test", "Name it 'patient'"),
    ],
)
def test_an_unclear_split_is_refused(places, refusal, text, words):
    assert words in refusal(places, text)


def test_a_file_that_lost_its_leading_zeros_moves_no_one(places, refusal):
    labels = pd.Series({"007": 1, "107": 0})
    assert "leading zeros" in refusal(places, "patient,split\n7,test\n107,cv", labels)
