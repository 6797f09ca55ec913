"""The two normalisations of a sample of tiles: for the tissue classifier, and for the models."""

from collections.abc import Iterable
from typing import Any

from msiscreen.slides import stain
from msiscreen.study.bags import Image

Normalisers = tuple[stain.Normaliser, stain.Normaliser]


def normalisers(
    tiles: Iterable[Image], method: str, for_models: str | None, reference: dict[str, Any] | None
) -> Normalisers:
    """`tiles` are read only if a method needs them."""
    for_models = for_models or method
    sample = [] if method == for_models == "none" else list(tiles)
    first = stain.estimate(method, sample, reference)
    return first, first if for_models == method else stain.estimate(for_models, sample, None)
