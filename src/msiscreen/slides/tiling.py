"""Tiles a patient's slides: one seeded sample over all of them, and one bag for each."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
import openslide

from msiscreen.slides.cutting import Cutter, Keep
from msiscreen.slides.reading import SERIES, Slide, open_slide
from msiscreen.slides.settings import SlideInput, SlideResult, Tiling
from msiscreen.study.errors import UnusableFile

__all__ = ["Keep", "SlideInput", "SlideResult", "Tiling", "tile_patient"]

OPENSLIDE_CACHE_BYTES = 64 << 20  # for all of a patient's slides together


def tile_patient(
    slides: Sequence[SlideInput], tiling: Tiling, keep: Keep | None = None
) -> list[SlideResult]:
    """Write each slide's bag, and return a result for each slide in the given order.

    `keep` is handed batches of stain-normalised tiles, and says which to store. The stored tiles
    are a uniform sample of those that would pass, and no tile is classified once it is complete.
    """
    cutters: dict[int, Cutter] = {}
    results: dict[int, SlideResult] = {}

    @contextmanager
    def blaming(place: int) -> Iterator[None]:
        try:
            yield
        except UnusableFile as problem:
            cutters.pop(place, None)  # its share of the quota goes to the other slides
            results[place] = SlideResult(problem=UnusableFile(problem.problem, problem.remedy))

    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        cache = openslide.OpenSlideCache(OPENSLIDE_CACHE_BYTES)
        series: set[str] = set()
        for place, given in enumerate(slides):
            with blaming(place):
                slide = stack.enter_context(open_slide(given.path, cache))
                _refuse_repeat(slide, series)
                cutters[place] = Cutter(slide, given, tiling, place, stack)
        while turn := _next_turn(cutters, tiling.max_tiles):
            for place, count in turn.items():
                with blaming(place):
                    cutters[place].examine(count, keep)
        for place, cutter in list(cutters.items()):
            with blaming(place):
                results[place] = cutter.finish()

    for place, given in enumerate(slides):
        if results[place].problem:
            given.bag.unlink(missing_ok=True)
    return [results[place] for place in range(len(slides))]


def _next_turn(cutters: dict[int, Cutter], quota: int | None) -> dict[int, int]:
    """How many tiles each slide examines next: the lowest lots, one for each tile still wanted."""
    if not cutters:
        return {}
    lots = [cutter.waiting for cutter in cutters.values()]
    owners = np.repeat(list(cutters), [len(waiting) for waiting in lots])
    wanted = None if quota is None else quota - sum(cutter.count for cutter in cutters.values())
    drawn = owners[np.argsort(np.concatenate(lots), kind="stable")[:wanted]]
    places, counts = np.unique(drawn, return_counts=True)
    return dict(zip(places.tolist(), counts.tolist(), strict=True))


def _refuse_repeat(slide: Slide, seen: set[str]) -> None:
    """Each file of a DICOM slide opens the whole slide, which must not be counted twice."""
    series = slide.handle.properties.get(SERIES)
    if series in seen:
        raise UnusableFile(
            "It is another file of a DICOM slide that was already read.",
            "Name each DICOM slide once, by its folder or by one of its files.",
        )
    if series:
        seen.add(series)
