"""A split that keeps hospitals whole."""

import numpy as np
import pandas as pd
import pytest

from msiscreen.study.config.study import Split
from msiscreen.study.errors import StudyError
from msiscreen.study.splits import lock_split


def cohort(n, sites):
    rng, index = np.random.default_rng(0), [f"P{at}" for at in range(n)]
    names = [f"H{at}" for at in rng.integers(sites, size=n)]
    return pd.Series(np.arange(n) % 5 // 4, index), pd.Series(names, index)


def homes(split, sites):
    return (split.table["split"] + split.table["fold"]).groupby(sites).unique()


def test_sites_stay_whole_and_the_test_set_is_near_its_share(tmp_path):
    labels, sites = cohort(600, 15)
    split = lock_split(tmp_path / "msi.csv", labels, Split(by="site"), sites)
    assert set(homes(split, sites).map(len)) == {1}
    assert set(split.table["fold"]) == {"", *"01234"}
    shares = (split.table["split"] == "test").groupby(labels).mean()
    assert shares.tolist() == pytest.approx([0.2, 0.2], abs=0.04)
    turned = lock_split(tmp_path / "msi.csv", labels[::-1], Split(by="site"), sites)
    assert turned.table.equals(split.table)


def test_with_enough_folds_each_site_is_left_out_in_turn(tmp_path):
    labels, sites = cohort(200, 4)
    split = lock_split(tmp_path / "msi.csv", labels, Split(by="site", test=0, folds=50), sites)
    assert sorted(homes(split, sites).str[0]) == ["cv0", "cv1", "cv2", "cv3"]


def test_new_patients_join_their_site_and_no_one_moves(tmp_path):
    labels, sites = cohort(300, 6)
    sites.iloc[-20:] = "new"
    first = lock_split(tmp_path / "msi.csv", labels[:200], Split(by="site"), sites)
    first.save()
    second = lock_split(tmp_path / "msi.csv", labels, Split(by="site"), sites)
    assert second.table.loc[first.table.index].equals(first.table)
    assert set(homes(second, sites).map(len)) == {1}


def test_a_split_drawn_by_patient_cannot_pass_for_one_by_site(tmp_path):
    labels, sites = cohort(100, 4)
    lock_split(tmp_path / "msi.csv", labels, Split()).save()
    with pytest.raises(StudyError, match="is locked"):
        lock_split(tmp_path / "msi.csv", labels, Split(by="site"), sites)
    (tmp_path / "msi.json").unlink()
    with pytest.raises(StudyError, match=r"both from H\d, but lie in different parts"):
        lock_split(tmp_path / "msi.csv", labels, Split(by="site"), sites)


def test_an_empty_site_and_too_few_sites_are_refused(tmp_path):
    labels, sites = cohort(100, 2)
    with pytest.raises(StudyError, match="a test set a third"):
        lock_split(tmp_path / "msi.csv", labels, Split(by="site"), sites)
    sites["P7"] = ""
    with pytest.raises(StudyError, match="the site is empty for P7"):
        lock_split(tmp_path / "msi.csv", labels, Split(by="site", test=0), sites)
