"""Figures with one square panel a split, and a line a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from msiscreen.report.style import COLOURS, figure
from msiscreen.report.wording import split_title

ACROSS = 3
UNIT = (-0.02, 1.02)


@contextmanager
def panels(
    splits: Sequence[str],
    entries: int,
    paths: Sequence[Path],
    axis: Mapping[str, Any],
    side: float = 3.1,
) -> Iterator[dict[str, Axes]]:
    """There is room under each panel for a legend of so many entries."""
    across = 2 if len(splits) == 4 or side > 4 else ACROSS
    across = min(across, len(splits))
    down = -(-len(splits) // across)
    with figure(side * across, (side + 0.35 + 0.145 * entries) * down, paths) as drawing:
        found = {}
        for position, split in enumerate(splits, 1):
            found[split] = drawing.add_subplot(down, across, position, title=split_title(split))
            found[split].set(box_aspect=1, anchor="N", **axis)
        yield found


def line(rank: int) -> dict[str, Any]:
    """A model looks the same in every figure. Rank 0 is the primary one."""
    if rank == 0:
        return {"color": COLOURS[0], "linewidth": 1.8, "zorder": 3}
    turn, position = divmod(rank - 1, len(COLOURS) - 1)
    return {"color": COLOURS[position + 1], "linewidth": 0.9, "linestyle": "--" if turn else "-"}


def finish(axes: Axes, title: str | None, guide: Sequence[float]) -> None:
    """The legend of the labelled lines, and a dotted guide from x = 0 to x = 1."""
    if not axes.lines:
        say(axes, "Too few patients\nof one label")
        return
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (-0.05, -0.16)}
    axes.legend(title=title, alignment="left", labelspacing=0.3, **place)
    axes.plot([0, 1], guide, color="0.6", linewidth=0.7, linestyle=":", zorder=0)


def say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes)


def short(text: str, most: int = 32) -> str:
    """A long name keeps both ends, since names of one study tend to start alike."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
