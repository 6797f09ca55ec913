from pathlib import Path

import pytest

from msiscreen.study.fits import FORMAT, StoredFit, cached_fit, load_fit

FIT = StoredFit({"columns": ["âge"], "slope": 0.1}, {"weights": b"\0\1"})
PATH = Path("a.fit")


def test_a_fit_comes_back_whole_or_as_facts_alone():
    FIT.save(PATH)
    assert load_fit(PATH) == FIT
    assert load_fit(PATH, parts=False) == StoredFit(FIT.facts)


def test_a_cached_fit_is_not_fitted_again():
    cached_fit("abcd", lambda: FIT, PATH)
    cached_fit("abcd", pytest.fail, Path("b.fit"))
    assert load_fit(Path("b.fit")) == FIT
    assert not PATH.samefile("b.fit"), "each result keeps a date of its own"


def test_a_cut_or_newer_fit_is_refused(refusal):
    FIT.noting(format=FORMAT + 1).save(PATH)
    assert "another version" in refusal(load_fit, PATH)
    PATH.write_bytes(PATH.read_bytes()[:-30])
    assert "a.fit is damaged" in refusal(load_fit, PATH)
