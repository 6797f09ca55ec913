"""What every selector must do. A new one in the package is picked up here."""

import importlib
import pkgutil

import numpy as np
import pytest
from selection_tables import synthetic
from sklearn.utils.estimator_checks import check_estimator

from msiscreen.tabular import selection
from msiscreen.tabular.selection.base import Selector, SupervisedSelector

for module in pkgutil.iter_modules(selection.__path__):
    importlib.import_module(f"{selection.__name__}.{module.name}")
SUPERVISED = SupervisedSelector.__subclasses__()
SELECTORS = [kind for kind in Selector.__subclasses__() if kind is not SupervisedSelector]

pytestmark = pytest.mark.parametrize("kind", SELECTORS + SUPERVISED)


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind(), on_skip=None)


def test_a_strong_feature_is_kept_and_the_same_ones_each_time(kind):
    X, y = synthetic()
    support = kind().fit(X, y).get_support()
    assert support[0]
    np.testing.assert_array_equal(kind().fit(X, y).transform(X), X[:, support])


def test_a_factor_enters_whole(kind):
    X, y = synthetic(columns=8)
    levels = np.where(y, 0, 1 + np.arange(len(y)) % 2)
    levels[:20] = np.arange(20) % 3
    X[:, [1, 4, 6]], X[:, 7] = np.eye(3)[levels], 0  # the last level is absent from this fold
    support = kind(groups=[5, -2, 0, 9, -2, 1, -2, -2]).fit(X, y).get_support()
    assert support[[1, 4, 6, 7]].all()


def test_groups_of_the_wrong_length_are_refused(kind):
    with pytest.raises(ValueError, match="groups"):
        kind(groups=[0, 1]).fit(*synthetic())


def test_a_fit_holds_plain_values_and_nothing_the_size_of_the_patients(kind):
    for value in vars(kind().fit(*synthetic(patients=137))).values():
        assert value is None or type(value) in (int, float, str, np.ndarray)
        assert not isinstance(value, np.ndarray) or value.dtype.kind in "bif"
        assert 137 not in np.shape(value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("positives", [0, 1, 2, 8])
@pytest.mark.parametrize("columns", [6, 200])
def test_few_positives_copies_constants_and_separation_give_an_answer(kind, positives, columns):
    X, _ = synthetic(patients=16, columns=columns)
    y = np.arange(16) < positives
    X[:, 1], X[:, 2], X[:, 3] = X[:, 0], 0.1, X[:, 3] + 20 * y
    support = kind().fit(X, y).get_support()
    if kind in SUPERVISED:
        assert not support[2]
        assert support[3] or positives < 8
        assert positives or not support.any()
        assert not kind().fit(np.full_like(X, 0.1), y).get_support().any()
