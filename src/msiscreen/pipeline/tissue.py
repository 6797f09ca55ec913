"""Jobs that train the tissue classifier, or take a trained one, and hand it to the tiling."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.pipeline.subjects import resuming_fit
from msiscreen.slides.ready_cut import prepare_tiles
from msiscreen.study.cache import STATE, digest, file_digest
from msiscreen.study.config.histology import Tissue
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import StoredFit, load_fit
from msiscreen.study.images import BAG

log = logging.getLogger(__name__)
Classes = Mapping[str, Sequence[str]]


def fit_tissue(
    spec: Mapping[str, Any], files: Mapping[str, Classes], start: Sequence[Path], out: Path
) -> None:
    if trained := spec["model"]:
        load_fit(Path(trained)).save(out)
        return
    classes = list(files["classes"])
    tiles = {
        part: sorted(
            (file_digest(Path(path)), classes.index(name), path)
            for name, paths in own.items()
            for path in paths
        )
        for part, own in files.items()
    }
    # The same tile in both folders would flatter the classifier.
    known = {content for content, _, _ in tiles["classes"]}
    for _, _, path in (tile for tile in tiles.get("validation", []) if tile[0] in known):
        raise StudyError(f"tissue.validation: {path} is also a training tile. Remove it.")

    def fit(workspace: Path) -> StoredFit:
        from msiscreen.networks.tissue import LabelledTiles, train_tissue_classifier

        with tempfile.TemporaryDirectory(dir=STATE) as scratch:
            bags = {
                part: LabelledTiles(*_store(own, spec["look"], Path(scratch, part)))
                for part, own in tiles.items()
            }
            if np.bincount(bags["classes"].labels, minlength=len(classes)).min() < 2:
                raise StudyError("tissue.classes: a class has under two readable tiles. Add some.")
            settings = Tissue.model_validate({**spec["training"], "classes": "given"})
            return train_tissue_classifier(
                load_fit(start[0]),
                bags["classes"],
                bags.get("validation"),
                classes,
                settings,
                workspace,
            ).noting(look=spec["look"])

    content = {part: [tile[:2] for tile in own] for part, own in tiles.items()}
    key = digest(
        spec["code"], spec["look"], spec["training"], file_digest(start[0]), classes, content
    )
    resuming_fit(key, fit, out)


def _store(
    tiles: Sequence[tuple[str, int, str]], look: Mapping[str, Any], folder: Path
) -> tuple[Path, np.ndarray]:
    """The whole folder is stain-normalised as one slide would be."""
    folder.mkdir()
    items = [{"file": Path(path)} for _, _, path in tiles]
    records = prepare_tiles(items, {**look, "max_tiles": None}, folder)
    labels = []
    for (_, label, path), record in zip(tiles, records, strict=True):
        if "problem" in record:
            log.warning("%s is left out: %s %s", path, record["problem"], record["remedy"])
        else:
            labels.append(label)
    return folder / BAG, np.array(labels, np.int64)
