"""How explanations write names and numbers."""

import math
import re
from collections.abc import Iterable

LONGEST = 52


def clipped(name: str, longest: int = LONGEST) -> str:
    """Cut in the middle, since features' names differ at both ends."""
    name, half = re.sub(r"\s+", " ", name), (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"


def inches_for(names: Iterable[str]) -> float:
    """The room that these take as the labels of an axis."""
    return 0.062 * max(len(clipped(name)) for name in names)


def quantity(value: float) -> str:
    """To four significant digits, with everyday sizes written in full."""
    if math.isnan(value):
        return "missing"
    return (f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value + 0:.4g}").replace("-", "−")


def percent(share: float) -> str:
    """Never 0% or 100%, which no model can promise."""
    text = "missing" if math.isnan(share) else f"{share:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
