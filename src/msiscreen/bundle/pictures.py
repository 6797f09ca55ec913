"""Draws what the networks made of one patient's images, while the bags are still there."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from msiscreen.bundle.image_members import Attention, OnImages
from msiscreen.evaluation.risk import Floats
from msiscreen.study.bags import Image, first_view, read_coords, read_items, read_notes
from msiscreen.study.images import read_image, resized

MOST_IMAGES = 3
SIDE = 224
View = tuple[OnImages, Any, Floats]
Records = Sequence[Mapping[str, Any]]


def draw_pictures(
    records: Records,
    bags: Mapping[Path, int],
    views: Sequence[View],
    site: str,
    folder: Path,
    kept: Path,
) -> list[tuple[str, str]]:
    """Each picture's name in `kept`, and its caption."""
    drawn = [one for view in views for one in _of_network(view, records, bags, site, folder)]
    if (overlay := records[0].get("picture", "")).endswith(".png"):
        drawn.append((read_image(folder / overlay, 4096), "the scan and the mask that were read"))
    for number, (image, _) in enumerate(drawn):
        picture = PIL.Image.fromarray(image)
        picture.thumbnail((1000, 1000))
        picture.save(kept / f"{number}.jpg", quality=85)
    return [(f"{number}.jpg", caption) for number, (_, caption) in enumerate(drawn)]


def _of_network(
    view: View, records: Records, bags: Mapping[Path, int], site: str, folder: Path
) -> Iterator[tuple[Image, str]]:
    from msiscreen.explain.gallery import overlaid
    from msiscreen.explain.gradcam import grad_cam
    from msiscreen.slides.heatmaps import draw_heatmap

    scorer, runner, outputs = view
    if runner is None:
        return
    scores, direction = scorer.view(outputs, site)
    word = "attention" if isinstance(scorer, Attention) else "score"
    places = [(bag, at) for bag, count in bags.items() for at in range(count)]
    for record in (own for own in records if "thumbnail" in own and "bag" in own):
        bag = folder / record["bag"]
        coords, own = read_coords(bag), scores[[place[0] == bag for place in places]]
        assert coords is not None
        slide = read_image(folder / record["thumbnail"], 4096)
        picture = draw_heatmap(slide, read_notes(bag), coords, own, f"Tile {word}")
        yield picture, f"each tile's {word} by {scorer.name}"
    network = runner.network.cpu()
    for at in np.argsort(-scores, kind="stable")[:MOST_IMAGES]:
        image = first_view(read_items(*places[at]))
        heat = grad_cam(network, image, direction)
        panels = [image] if heat is None else [image, overlaid(image, heat)]
        yield (
            np.hstack([resized(panel, SIDE) for panel in panels]),
            f"an image whose {word} by {scorer.name} is {scores[at]:.2f}"
            + ("" if heat is None else ". Bright is what raises the score (Grad-CAM)"),
        )
    runner.hardware.hold(network)
