"""Naive Bayes, as a learner."""

from sklearn.naive_bayes import GaussianNB

from msiscreen.tabular.learners import Learner


class _Seeded(GaussianNB):
    """Takes the seed that every learner is given, and has no use for it."""

    def __init__(self, var_smoothing: float = 1e-9, random_state: int | None = None) -> None:
        super().__init__(var_smoothing=var_smoothing)
        self.random_state = random_state


def naive_bayes(columns: int) -> Learner:
    def plain(fitted: _Seeded) -> GaussianNB:
        stored = GaussianNB()
        vars(stored).update(vars(fitted))
        return stored

    # Columns are z-scored, so this is added to each variance. Without it, a column that is constant
    # in one class would decide alone.
    return Learner(_Seeded(), {"var_smoothing": [1.0, 0.1]}, storable=plain)
