"""Chooses and captions the explanations of a model on images."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.explain import gallery, training
from msiscreen.explain.exhibits import Exhibits
from msiscreen.explain.viewers import Viewer
from msiscreen.explain.wording import percent
from msiscreen.report.wording import counted

GALLERY = "Gallery and Grad-CAM"


def add_gallery(
    predictions: pd.DataFrame, numbers: "pd.Series[int]", viewer: Viewer, most: int, out: Exhibits
) -> None:
    cases, threshold = gallery.most_confident(predictions, most)
    cases = cases.assign(case=numbers)
    has_heat = gallery.draw_gallery(cases, viewer, out.paths("gallery"))
    heat = (
        "Beside it is its Grad-CAM: the brighter, the more a place spoke for that call. The map is "
        "coarse, and a pattern that all cases share comes from the network itself."
        if has_heat
        else "Grad-CAM finds no grid of features in this kind of network."
    )
    caption = (
        f"The surest calls among {counted(int(predictions['label'].count()), 'patient')}, each "
        "scored by a fit that never saw them. A call is positive from Youden's threshold in "
        f"cross-validation, {percent(threshold)}. Each case shows the image that spoke most for "
        f"its call. {heat} Images can carry burnt-in text: look before passing this on, or leave "
        "them out with explain: {gallery: 0} in the config."
    )
    table = cases[["case", "outcome", "split", "probability"]]
    out.figure("gallery", GALLERY, "The most confident calls", caption, table)


def add_reader_study(
    predictions: pd.DataFrame, viewer: Viewer, most: int, seed: int, folder: Path, out: Exhibits
) -> pd.DataFrame:
    """Gives the key."""
    cases, _ = gallery.most_confident(predictions, most)
    caption = (
        f"{folder.as_posix()} holds the images of {counted(len(cases), 'patient')}, up to {most} "
        "of each outcome, in random order and with no score or label, and an empty answer sheet. "
        "Readers should see neither this report nor the key."
    )
    out.text(GALLERY, "Blinded for a reader study", caption)
    return gallery.export_blinded(cases, viewer, seed, folder)


def add_learning_curves(fits: Mapping[str, Mapping[str, Any]], out: Exhibits) -> None:
    table = training.history_table(fits)
    caption = (
        "The loss in training, and on the inner patients, whom each fit sets "
        "aside to choose its epoch. If the first falls as the second rises, the network overfits."
    )
    paths = out.figure("learning_curves", "Training", "Learning curves", caption, table)
    training.draw_history(table, paths)
