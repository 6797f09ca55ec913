"""Table 1 and odds ratios, where the data are awkward."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from msiscreen.evaluation import group_tests
from msiscreen.evaluation.odds_ratios import odds_ratio_table
from msiscreen.evaluation.table_one import by_split_table

BELL = stats.norm.ppf(np.linspace(0.01, 0.99, 60))


@pytest.mark.parametrize(
    ("groups", "name"),
    [
        ([BELL, BELL + 1], "Student's t"),
        ([BELL, 3 * BELL], "Welch's t"),
        ([BELL, np.exp(2 * BELL)], "Mann-Whitney U"),
        ([BELL, BELL, BELL + 1], "ANOVA"),
        ([BELL, BELL, np.exp(2 * BELL)], "Kruskal-Wallis"),
        ([BELL, BELL[:0]], ""),
    ],
)
def test_the_test_of_a_number_suits_its_distribution(groups, name):
    assert group_tests.compare_numbers(groups)[0] == name


def test_rare_categories_get_fishers_test():
    counts = np.array([[12, 1], [0, 0], [5, 6]])
    expected = stats.fisher_exact(counts[[0, 2]]).pvalue
    assert group_tests.compare_counts(counts) == ("Fisher's exact", pytest.approx(expected))


def test_fishers_test_by_simulation_agrees_with_the_exact_one(monkeypatch):
    counts = np.array([[12, 1], [9, 4], [5, 6], [7, 2]])
    _, exact = group_tests.fisher(counts)
    monkeypatch.setattr(group_tests, "MOST_TABLES", 1)
    assert group_tests.fisher(counts) == ("Fisher, by simulation", pytest.approx(exact, abs=0.01))


def test_table_one_counts_gaps_and_bears_a_cohort_that_lacks_a_column():
    patients = pd.DataFrame({"split": ["cv"] * 6 + ["other"] * 2, "label": [0, 1] * 4})
    columns = pd.DataFrame({"cea": [1, 2, 3, 4, 5, *[np.nan] * 3], "smoker": [0, 1, 1, 1] * 2})
    table = by_split_table(columns, patients).set_index(["variable", "level"])[["cv", "other"]]
    assert table.loc["cea"].to_numpy().tolist() == [["3 (2 to 4)", ""], ["1", "2"]]
    assert table.loc[("smoker", "1")].tolist() == ["4 (66.7%)", "2 (100.0%)"]


def test_an_empty_cell_gets_firths_odds_ratio_which_adds_a_half_to_each_count():
    columns = pd.DataFrame({"side": ["left"] * 30 + ["right"] * 20})
    (row,) = odds_ratio_table(columns, pd.Series([0] * 42 + [1] * 8)).to_dict("records")
    assert (row["method"], row["odds_ratio"]) == ("Firth", pytest.approx(8.5 * 30.5 / (12.5 * 0.5)))


def test_a_repeated_column_leaves_the_other_odds_ratios_alone():
    rng = np.random.default_rng(0)
    columns = pd.DataFrame({"age": rng.normal(60, 10, 200), "cea": rng.normal(size=200)})
    labels = pd.Series(rng.random(200) < 0.3).astype(int)
    plain, again = (
        odds_ratio_table(own, labels).query("analysis == 'multivariable'")["odds_ratio"].tolist()
        for own in (columns, columns.assign(months=12 * columns["age"]))
    )
    assert again == pytest.approx([*plain, np.nan], nan_ok=True)
