"""The settings that a learner is tuned over: a whole grid, or random draws from it."""

import math
from typing import Any

from scipy import stats
from sklearn.model_selection import ParameterGrid, ParameterSampler

from msiscreen.study.config.models import Learning, is_range
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.names import LEARNERS, resolve
from msiscreen.tabular.learners import Learner

WIDE = 100
MOST_SETTINGS = 2000


def learner_name(spec: Learning, columns: int) -> str:
    if spec.learner != "auto":
        return spec.learner
    return "blend" if columns > WIDE and not spec.select and not spec.grid else "logistic"


def learner_of(spec: Learning, columns: int) -> Learner:
    learner: Learner = resolve(LEARNERS[learner_name(spec, columns)])(columns)
    return learner


def candidates(learner: Learner, spec: Learning, seed: int = 0) -> list[dict[str, Any]]:
    """As many for any number of columns, so that inner folds can differ in what they select."""
    grid = dict(learner.grid if spec.grid is None else spec.grid)
    known = [*learner.estimator.get_params(), *learner.more_settings]
    for key in grid:
        if key not in known:
            raise StudyError(f"grid: {spec.learner} has no setting '{key}'. {suggest(key, known)}")
    ranges = {key: _distribution(values[0]) for key, values in grid.items() if is_range(values)}
    size = math.inf if ranges else math.prod(map(len, grid.values()))
    if min(size, spec.draws or size) > MOST_SETTINGS:
        raise StudyError(f"grid: over {MOST_SETTINGS} settings. Give `draws`, or fewer values.")
    if not spec.draws or spec.draws >= size:
        return list(ParameterGrid(grid))
    drawn = ParameterSampler(grid | ranges, spec.draws, random_state=seed)
    return [
        {key: getattr(one, "item", lambda one=one: one)() for key, one in own.items()}
        for own in drawn
    ]


def _distribution(limits: dict[str, Any]) -> Any:
    low, high = limits["from"], limits["to"]
    if limits.get("log"):
        return stats.loguniform(low, high)
    whole = isinstance(low, int) and isinstance(high, int)
    return stats.randint(low, high + 1) if whole else stats.uniform(low, high - low)
