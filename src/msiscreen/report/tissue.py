"""The tissue classifier's confusion matrix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.report.style import figure
from msiscreen.study.fits import load_fit
from msiscreen.study.outputs import write_csv


def chart_tissue(classifier: Path, table: Path, figures: Sequence[Path]) -> None:
    facts = load_fit(classifier, parts=False).facts
    classes, counts = facts["classes"], np.array(facts["confusion"])
    write_csv(
        pd.DataFrame(counts, pd.Index(classes, name="true class"), classes).reset_index(), table
    )
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = 2.2 + 0.3 * len(classes)
    with figure(side, side, figures) as drawing:
        axes = drawing.add_subplot()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour, size=7)
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        title = (
            f"{counts.trace() / counts.sum():.1%} right of {counts.sum():,}\n{facts['measured_on']}"
        )
        axes.set(xlabel="Called", ylabel="True class", title=title)
