import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msiscreen.study.config.study import Split
from msiscreen.study.splits import lock_split

PATH = Path("splits/msi.csv")
FORMAT_1 = Path(__file__).with_name("format1")


def labelled(count, every=4):
    return pd.Series({f"{at:03d}": int(at % every == 0) for at in range(count)})


def saved(labels, **keys):
    split = lock_split(PATH, labels, Split(**keys))
    split.save()
    return split.table


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.integers(20, 150), st.sampled_from([0, 0.2, 0.5]), st.integers(2, 6), st.integers(0, 99))
def test_the_split_is_stratified_whatever_the_row_order(count, test, folds, seed):
    labels, chosen = labelled(count), Split(test=test, folds=folds, seed=seed)
    table = lock_split(PATH, labels, chosen).table
    assert table.equals(lock_split(PATH, labels.sample(frac=1, random_state=seed), chosen).table)
    for _, rows in table.groupby(labels):
        sizes = Counter(rows["fold"])
        assert abs(sizes[""] - test * len(rows)) <= 0.5
        in_folds = [sizes[str(number)] for number in range(folds)]
        assert max(in_folds) - min(in_folds) <= 1


def test_another_seed_draws_another_split():
    first, second = (lock_split(PATH, labelled(40), Split(seed=seed)).table for seed in (0, 1))
    assert not first.equals(second)


def test_no_patient_moves_when_others_come_go_or_are_relabelled():
    before = saved(labelled(40))
    after = saved(labelled(100, every=3).iloc[10:])
    assert after.loc[before.index].equals(before)
    assert abs((after["split"].iloc[10:] == "test").sum() - 18) <= 1
    assert saved(labelled(100)).equals(after)


def test_nothing_is_written_before_saving_or_without_a_change():
    lock_split(PATH, labelled(40), Split())
    assert not PATH.parent.exists()
    saved(labelled(40))
    files = {path: path.stat().st_ino for path in PATH.parent.iterdir()}
    saved(labelled(30))
    assert files == {path: path.stat().st_ino for path in PATH.parent.iterdir()}


@pytest.mark.parametrize("change", [{"test": 0.3}, {"folds": 4}, {"seed": 1}])
def test_changed_settings_are_refused_until_the_file_is_deleted(refusal, change):
    before = saved(labelled(40))
    message = refusal(lambda: saved(labelled(40), **change))
    assert "`split: {test: 0.2, folds: 5, seed: 0}`. Put those settings back" in message
    PATH.unlink()
    assert not saved(labelled(40), **change).equals(before)


@pytest.mark.parametrize(
    ("record", "words"), [("{", "is damaged"), ("[1]", "is damaged"), ('{"format": 2}', "newer")]
)
def test_an_unreadable_record_is_refused(write, refusal, record, words):
    saved(labelled(40))
    write("splits/msi.json", record)
    assert words in refusal(saved, labelled(40))


def test_a_split_under_a_nearly_right_name_is_not_passed_over(write, refusal):
    write("splits/MSI.xlsx")
    assert "Save it as splits/msi.csv" in refusal(saved, labelled(40))


def test_a_format_1_split_is_still_read_and_still_drawn():
    drawn = saved(labelled(24), folds=3)
    for name in ("msi.csv", "msi.json"):
        assert Path("splits", name).read_bytes() == (FORMAT_1 / name).read_bytes()
    shutil.copytree(FORMAT_1, "splits", dirs_exist_ok=True)
    assert saved(labelled(24, every=3), folds=3).equals(drawn)
