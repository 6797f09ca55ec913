"""Words and number formats that figures, audits and the page share."""

import math
from collections.abc import Iterable

CUTOFF_TITLES = {
    "youden": "Youden",
    "0.25": "0.25",
    "0.5": "0.5",
    "0.75": "0.75",
    "sensitivity_95": "95% sensitivity",
    "rule_out": "Rule-out",
}
NOTHING = "–"


def split_title(split: str) -> str:
    named = {
        "cv": "Cross-validation",
        "test": "Test",
        "unlabelled": "No label",
        "apparent": "Apparent (training)",
    }
    return named.get(split, f"External: {split}")


def split_phrase(split: str) -> str:
    """As it stands after "in"."""
    named = {"cv": "cross-validation", "test": "the test set"}
    return named.get(split, f"the external cohort {split}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    *others, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def number(value: float, digits: int = 2) -> str:
    if math.isnan(value):
        return NOTHING
    text = f"{round(value, digits) + 0:.{digits}f}" if abs(value) < 1e5 else f"{value:.1e}"
    return text.replace("-", "−")


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    shown = [number(one, digits) for one in (value, low, high)]
    return shown[0] if math.isnan(value + low) else "{} ({} to {})".format(*shown)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)
