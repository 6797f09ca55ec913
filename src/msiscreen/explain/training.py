"""The learning curves of a network's training, one panel a fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator

from msiscreen.report.style import COLOURS, figure
from msiscreen.study.fits import FINAL

PER_ROW = 4


def history_table(fits: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """`kept` marks the epoch whose weights the fit holds: the last with the least held-out loss."""
    rows = []
    for fit, facts in fits.items():
        epochs = list(enumerate(facts["history"], 1))
        best, _ = min(reversed(epochs), key=lambda epoch: epoch[1]["held_out"])
        rows += [(fit, at, own["training"], own["held_out"], int(at == best)) for at, own in epochs]
    return pd.DataFrame(rows, columns=["fit", "epoch", "training_loss", "inner_loss", "kept"])


def draw_history(table: pd.DataFrame, paths: Sequence[Path]) -> None:
    fits = table.groupby("fit", sort=False)
    rows = -(-len(fits) // PER_ROW)
    columns = -(-len(fits) // rows)
    with figure(7, 0.5 + 1.6 * rows, paths) as drawing:
        panels = drawing.subplots(rows, columns, sharey=True, squeeze=False)
        for axes, (fit, own) in zip(panels.flat, fits, strict=False):
            epochs, kept = own["epoch"], own[own["kept"] == 1]
            axes.plot(epochs, own["training_loss"], ".-", color=COLOURS[1], label="Training")
            axes.plot(epochs, own["inner_loss"], ".--", color=COLOURS[2], label="Inner patients")
            axes.plot(kept["epoch"], kept["inner_loss"], "ko", fillstyle="none", label="Epoch kept")
            axes.set(title="Final fit" if fit == FINAL else f"Fold {fit}", xlabel="Epoch")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        for axes in panels.flat[len(fits) :]:
            axes.remove()
        for axes in panels[:, 0]:
            axes.set_ylabel("Loss")
        handles, _ = panels[0, 0].get_legend_handles_labels()
        drawing.legend(handles=handles, loc="outside upper right", ncols=3)
