"""The figures of a target by name. Adding one is one entry here and one name in its rule's spec."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msiscreen.report import curves, forests, matrices
from msiscreen.report.results import TargetResults

FIGURES: dict[str, Callable[[TargetResults, Sequence[Path]], None]] = {
    "auroc": forests.draw_auroc,
    "roc": curves.draw_roc,
    "precision_recall": curves.draw_precision_recall,
    "calibration": curves.draw_calibration,
    "decision": curves.draw_decision,
    "confusion": matrices.draw_confusion,
    "delong": matrices.draw_delong,
    "subgroups": forests.draw_subgroups,
    "odds_ratios": forests.draw_odds_ratios,
}


def drawings(
    models: list[str], primary: str | None, paths: Sequence[Path]
) -> list[Callable[[], None]]:
    """A call for each figure. `paths` lie in a target's `figures`, named after what they show."""
    results = TargetResults(paths[0].parents[1], models, primary)
    return [
        partial(FIGURES[name], results, [path for path in paths if path.stem == name])
        for name in dict.fromkeys(path.stem for path in paths)
    ]
