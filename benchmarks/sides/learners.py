"""The libraries' own estimators, with the settings and grids that msiscreen gives them."""

from msiscreen.study.names import LEARNERS, resolve


def learner_and_grid(name, columns):
    learner = resolve(LEARNERS[name])(columns)
    return learner.estimator.set_params(random_state=0), dict(learner.grid)
