"""Synthetic scans for the tests, and OpenSlide's view of them."""

from pathlib import Path

import cv2
import numpy as np
import openslide
import tifffile

from msiscreen.slides.tiling import SlideInput, Tiling, tile_patient
from msiscreen.study.bags import read_coords, read_items

GLASS = 243
SIDE = 128  # a tile's side in pixels of a scan at 2 microns per pixel
STAINS = np.array([[0.65, 0.70, 0.29], [0.20, 0.90, 0.39]])


def stained(height, width, seed=0, stains=STAINS, grain=3):
    """Tissue-like noise, in which some pixels hold only one of the two stains."""
    noise = np.random.default_rng(seed).normal(size=(height // grain + 1, width // grain + 1, 2))
    noise = cv2.resize(noise, (width, height))
    amounts = (0.7 + 0.5 * noise[..., :1]).clip(0.1) * np.ones(2)
    share = (0.4 + 0.45 * noise[..., 1]).clip(0, 1)
    light = 240 * np.exp(-(amounts * np.dstack([share, 1 - share])) @ stains)
    return np.rint(light).clip(0, 255).astype(np.uint8)


def section(rows, columns, seed=0):
    """Tissue of this many tiles, with a border of glass one tile wide."""
    image = stained(rows * SIDE, columns * SIDE, seed)
    return np.pad(image, ((SIDE, SIDE), (SIDE, SIDE), (0, 0)), constant_values=GLASS)


def at(row, column):
    return np.s_[row * SIDE : (row + 1) * SIDE, column * SIDE : (column + 1) * SIDE]


def write_scan(path, image, mpp=2.0, downsamples=(1,), kind="ycbcr"):
    """`kind` is ycbcr (plain JPEG), aperio (JPEG coded as RGB) or zlib."""
    options = {"compression": "zlib"}
    if kind != "zlib":
        options = {"compression": "jpeg", "compressionargs": {"level": 95}}
    if kind == "aperio":
        options["compressionargs"]["outcolorspace"] = "rgb"
        options |= {"subsampling": (1, 1), "description": f"Aperio Image Library\n|MPP = {mpp}"}
    elif mpp:
        options |= {"resolution": 1e4 / np.broadcast_to(mpp, 2), "resolutionunit": "centimeter"}
    with tifffile.TiffWriter(path) as tiff:
        for by in downsamples:
            level = cv2.resize(image, None, fx=1 / by, fy=1 / by, interpolation=cv2.INTER_AREA)
            tiff.write(level, tile=(240, 112), subfiletype=int(by > 1), metadata=None, **options)
    return path


def write_dicom(path, image, series, mpp=2.0):
    """One level of a DICOM slide, as a single uncompressed frame."""
    from pydicom import Dataset, uid

    data, measures, groups = Dataset(), Dataset(), Dataset()
    data.SOPClassUID = uid.VLWholeSlideMicroscopyImageStorage
    data.SOPInstanceUID, data.SeriesInstanceUID = f"1.2.{series}.{len(image)}", f"1.2.{series}"
    data.ImageType = ["ORIGINAL", "PRIMARY", "VOLUME", "NONE"]
    data.DimensionOrganizationType = "TILED_FULL"
    data.TotalPixelMatrixRows, data.TotalPixelMatrixColumns = image.shape[:2]
    data.set_pixel_data(image, "RGB", 8, generate_instance_uid=False)
    data.NumberOfFrames = 1
    measures.PixelSpacing = [mpp / 1000] * 2
    groups.PixelMeasuresSequence = [measures]
    data.SharedFunctionalGroupsSequence = [groups]
    path.parent.mkdir(exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def overwrite_tile(path, index):
    """Zero one of level 0's tiles as a failed copy does; of a JPEG, only the second half."""
    with tifffile.TiffFile(path) as tiff:
        offset, length = tiff.pages[0].dataoffsets[index], tiff.pages[0].databytecounts[index]
        spared = length // 2 if tiff.pages[0].compression == tifffile.COMPRESSION.JPEG else 0
    with path.open("r+b") as file:
        file.seek(offset + spared)
        file.write(bytes(length - spared))


def by_openslide(path, corner, span, size):
    with openslide.OpenSlide(path) as slide:
        region = np.asarray(slide.read_region(tuple(map(int, corner)), 0, span))
    region = np.where(region[..., 3:] == 0, np.uint8(255), region[..., :3])
    return cv2.resize(region, size, interpolation=cv2.INTER_AREA)


def difference(one, other):
    return np.abs(np.asarray(one, float) - other).mean()


class Tiled:
    """The outcome of tiling some slides as one patient's, at 64 pixels unless told otherwise."""

    def __init__(self, folder: Path, *paths, outline=None, keep=None, **settings):
        self.bags = [folder / f"bag{place}.h5" for place in range(len(paths))]
        given = [SlideInput(path, outline, bag) for path, bag in zip(paths, self.bags, strict=True)]
        tiling = Tiling(**{"size": 64, "stain": "none"} | settings)
        self.results = tile_patient(given, tiling, keep)
        self.notes, self.problem = self.results[0].notes, self.results[0].problem
        self.tiles = [read_items(bag) if bag.exists() else None for bag in self.bags]
        self.coords = [read_coords(bag) if bag.exists() else None for bag in self.bags]

    def cells(self, place=0):
        return {(y // SIDE, x // SIDE) for x, y in self.coords[place].tolist()}
