"""The job that hands an encoder's embeddings over to STAMP: a file a slide, and their table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.features.stamp import USUAL_MICRONS, write_stamp
from msiscreen.pipeline.picturing import picture_names
from msiscreen.study.bags import read_coords, read_items, read_notes
from msiscreen.study.embeddings import locator
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import write_csv


def export_embeddings(
    spec: Mapping[str, Any], index: Path, shards: Sequence[Path], folder: Path
) -> None:
    """Frames and ready-cut tiles give one file a patient."""
    files = usable(read_index(index)).drop_duplicates(["patient", "bag"])
    embeddings = locator(shards)
    names = [
        f"{name}.h5" for name in picture_names(zip(files["patient"], files["file"], strict=True))
    ]
    for name, bag in zip(names, map(Path, files["bag"]), strict=True):
        coords, vectors = read_coords(bag), read_items(embeddings(bag))
        corners = None if coords is None else coords * read_notes(bag)["mpp"]
        microns = spec["microns"] or USUAL_MICRONS
        write_stamp(
            folder / "features" / name, vectors, corners, microns, spec["size"], spec["name"]
        )
    table = pd.DataFrame({"PATIENT": list(files["patient"]), "FILENAME": names})
    write_csv(table, folder / "slide_table.csv")
