"""The most confident true and false calls: as a figure with heat maps, and blinded for readers."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import PIL.Image
from numpy.typing import NDArray

from msiscreen.evaluation.thresholds import youden
from msiscreen.explain.viewers import Picture, Viewer
from msiscreen.explain.wording import percent
from msiscreen.report.style import figure
from msiscreen.study.bags import Image
from msiscreen.study.outputs import replacing, write_csv
from msiscreen.study.splits import shuffled

# By the call and the true label.
OUTCOMES = {
    (True, 1): "true positive",
    (True, 0): "false positive",
    (False, 0): "true negative",
    (False, 1): "false negative",
}
PER_ROW = 4
IMAGES_FOR_A_READER = 6
KEY_COLUMNS = ["sample", "image", "patient", "file", "outcome", "probability"]


def most_confident(predictions: pd.DataFrame, most: int) -> tuple[pd.DataFrame, float]:
    """Up to `most` patients of each outcome, the surest first, and Youden's threshold on `cv`."""
    rows = predictions[predictions["label"].notna()].sort_values("patient")
    cv = rows[rows["split"] == "cv"]
    threshold = youden(cv["label"].to_numpy(np.int64), cv["probability"].to_numpy())
    parts = [
        rows[((rows["probability"] >= threshold) == called) & (rows["label"] == label)]
        .sort_values("probability", ascending=not called, kind="stable")
        .head(most)
        .assign(outcome=outcome, sign=1 if called else -1)
        for (called, label), outcome in OUTCOMES.items()
    ]
    return pd.concat(parts).set_index("patient"), threshold


def telling(viewer: Viewer, patient: str, sign: int) -> list[Picture]:
    """The patient's pictures, from the one that speaks most for the call."""
    return sorted(viewer.pictures(patient), key=lambda picture: -sign * picture.score)


def overlaid(image: Image, heat: NDArray[np.float32]) -> Image:
    """On grey, since the colours of tissue would pass for heat."""
    grey = image.mean(axis=2, keepdims=True)
    return np.asarray(0.4 * grey + 0.6 * 255 * mpl.colormaps["inferno"](heat)[..., :3], np.uint8)


def draw_gallery(cases: pd.DataFrame, viewer: Viewer, paths: Sequence[Path]) -> bool:
    """`cases` are from `most_confident`, with a `case` column. Says whether it drew heat maps."""
    pitch, tall, heading, top, has_heat = 2.14, 1.24, 0.24, 0.0, False
    counts = [int((cases["outcome"] == outcome).sum()) for outcome in OUTCOMES.values()]
    height = sum(heading + max(-(-count // PER_ROW) * tall, 0.3) for count in counts)
    width = pitch * PER_ROW
    with figure(7.2, 7.2 * height / width, paths) as drawing:
        # One set of axes for all pictures is many times faster than one each.
        drawing.set_layout_engine("none")
        axes = drawing.add_axes((0, 0, 1, 1))
        for outcome, count in zip(OUTCOMES.values(), counts, strict=True):
            title = f"{outcome.capitalize()}s{'' if count else ': none'}"
            axes.text(0.02, top + heading - 0.06, title, fontsize=9)
            for at, (patient, case) in enumerate(cases[cases["outcome"] == outcome].iterrows()):
                x, y = 0.02 + at % PER_ROW * pitch, top + heading + at // PER_ROW * tall
                image = telling(viewer, str(patient), case["sign"])[0].pixels()
                axes.imshow(image, extent=(x, x + 1, y + 1, y), interpolation="none")
                if (heat := viewer.heat(str(patient), image, case["sign"])) is not None:
                    place = (x + 1.02, x + 2.02, y + 1, y)
                    axes.imshow(overlaid(image, heat), extent=place, interpolation="none")
                    has_heat = True
                words = f"Case {case['case']}: risk {percent(case['probability'])}"
                axes.text(x, y + 1.04, words, fontsize=7, va="top")
            top += heading + max(-(-count // PER_ROW) * tall, 0.3)
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="auto")
        axes.set_axis_off()
    return has_heat


def export_blinded(cases: pd.DataFrame, viewer: Viewer, seed: int, folder: Path) -> pd.DataFrame:
    """Write bare images and an empty answer sheet, and give the key.

    Samples are numbered apart from the report's cases, or the report would unblind a reader. They
    are written in that order, so that not even the files' times follow the outcome.
    """
    key = []
    order = shuffled(list(cases.index), seed + 3)
    for sample, (patient, case) in enumerate(cases.loc[order].iterrows(), 1):
        pictures = telling(viewer, str(patient), case["sign"])[:IMAGES_FOR_A_READER]
        for number, picture in enumerate(pictures, 1):
            with replacing(folder / f"sample_{sample:03d}_{number}.png") as partial:
                PIL.Image.fromarray(picture.pixels()).save(partial, compress_level=1)
            key.append((sample, number, patient, picture.file, *case[KEY_COLUMNS[-2:]]))
    sheet = pd.DataFrame({"sample": range(1, len(order) + 1), "call": "", "features_seen": ""})
    write_csv(sheet, folder / "answers.csv")
    return pd.DataFrame(key, columns=KEY_COLUMNS)
