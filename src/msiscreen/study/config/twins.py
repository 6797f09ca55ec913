"""Twins: copies of an H&E model on other tiles, which two sensitivity analyses compare it with."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msiscreen.study.config.analyses import Sensitivity
from msiscreen.study.config.histology import HistologySource


class Twin(NamedTuple):
    analysis: str
    suffix: str
    label: str
    changes: dict[str, Any]


def twins_of(source: HistologySource, wanted: Sensitivity) -> Iterator[Twin]:
    if wanted.stain and (source.model_stain or source.stain) == "none":
        yield Twin("stain", "normalised", "normalised", {"model_stain": "macenko"})
    elif wanted.stain:
        yield Twin("stain", "unnormalised", "not normalised", {"model_stain": "none"})
    if wanted.tissue:
        # A slide may have none of one tissue, which is no reason to stop the study.
        tumour = {"keep": source.keep if source.is_classified else ["tumour"], "max_failed": 1}
        if not source.is_classified:
            yield Twin("tissue", "tumour", "tumour", tumour)
        others = {**tumour, "keep_others": not source.keep_others}
        others |= {"outlines": None} if hasattr(source, "outlines") else {}
        yield Twin("tissue", "other_tissue", "other tissue", others)
