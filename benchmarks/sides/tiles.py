"""One tool's way from a slide to stored tiles, timed.

Every tool opens the slide, finds its tissue, and stores tiles of 256 microns at 224 pixels in the
same container. None normalises stain. Only msiscreen also checks focus and draws thumbnails.
"""

from functools import partial
from itertools import islice

import cv2
import numpy as np
from harness import timed

from msiscreen.study.bags import BagWriter

MICRONS, SIZE = 256, 224


def with_msiscreen(path, mpp, most, bag):
    from msiscreen.slides.tiling import SlideInput, Tiling, tile_patient

    tiling = Tiling(MICRONS, SIZE, mpp, most, stain="none")
    return tile_patient([SlideInput(path, None, bag)], tiling)[0].count


def with_openslide(path, mpp, most, bag):
    """From the best pyramid level, with a cache of 8 times the default and OpenCV to resize."""
    import openslide

    slide = openslide.OpenSlide(path)
    slide.set_cache(openslide.OpenSlideCache(256 << 20))
    side = round(MICRONS / mpp)
    columns, rows = (length // side for length in slide.dimensions)
    thumbnail = slide.get_thumbnail([length * 8 // side for length in slide.dimensions])
    saturation = cv2.cvtColor(np.asarray(thumbnail), cv2.COLOR_RGB2HSV)[
        : rows * 8, : columns * 8, 1
    ]
    tissue = cv2.resize(np.float32(saturation > 20), (columns, rows), interpolation=cv2.INTER_AREA)
    corners = np.argwhere(tissue >= 0.5)[:, ::-1] * side
    level = slide.get_best_level_for_downsample(side / SIZE)
    span = round(side / slide.level_downsamples[level])
    method = cv2.INTER_LINEAR if span < 1.3 * SIZE else cv2.INTER_AREA

    def read(corner):
        region = np.asarray(slide.read_region(corner, level, (span, span)))
        small = cv2.resize(region, (SIZE, SIZE), interpolation=method)
        return cv2.cvtColor(small, cv2.COLOR_RGBA2RGB)

    return store(((read(c), c) for c in corners[sample(len(corners), most)].tolist()), bag)


def with_tiatoolbox(path, mpp, most, bag):
    from tiatoolbox.tools.patchextraction import SlidingWindowPatchExtractor
    from tiatoolbox.wsicore.wsireader import WSIReader

    slide = WSIReader.open(path, mpp=(mpp, mpp), power=10 / mpp)
    patches = SlidingWindowPatchExtractor(
        slide,
        SIZE,
        input_mask=slide.tissue_mask("otsu", resolution=32, units="mpp"),
        resolution=MICRONS / SIZE,
        units="mpp",
        min_mask_ratio=0.5,
        within_bound=True,
    )
    corners = np.rint(patches.coordinate_list[:, :2] * MICRONS / SIZE / mpp)
    return store(((patches[i], corners[i]) for i in sample(len(patches), most).tolist()), bag)


def with_lazyslide(reader, path, mpp, most, bag):
    import lazyslide
    from wsidata import open_wsi

    slide = open_wsi(path, reader=reader, store=None)
    slide.set_mpp(mpp)
    lazyslide.pp.find_tissues(slide, level=-1, detect_holes=False)
    lazyslide.pp.tile_tissues(slide, SIZE, mpp=MICRONS / SIZE, background_fraction=0.5)
    slide["tiles"] = slide["tiles"].iloc[sample(len(slide["tiles"]), most)]
    return store(((tile.image, (tile.x, tile.y)) for tile in slide.iter.tile_images("tiles")), bag)


def sample(count, most):
    """In the tool's own order, which is the best for its cache."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def store(tiles, path):
    with BagWriter(path) as bag:
        while batch := list(islice(tiles, 32)):
            images, corners = zip(*batch, strict=True)
            bag.add(np.stack(images), np.array(corners, np.int64))
    return bag.count


TOOLS = {
    "msiscreen": with_msiscreen,
    "OpenSlide": with_openslide,
    "TIAToolbox": with_tiatoolbox,
    "LazySlide": partial(with_lazyslide, "openslide"),
    "LazySlide with fastslide": partial(with_lazyslide, "fastslide"),
}


def measure(tool, jobs):
    """For each job, the better of two runs. The first job also runs before, for the imports."""
    cv2.setNumThreads(1)
    TOOLS[tool](*jobs[0])
    return [timed(partial(TOOLS[tool], *job), repeats=2) for job in jobs]
