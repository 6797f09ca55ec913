"""What goes into the tiling of a patient's slides, and what comes out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msiscreen.study.errors import UnusableFile


@dataclass(frozen=True)
class Tiling:
    microns: float = 256.0  # a tile's side on the glass
    size: int = 224  # a stored tile's side in pixels
    mpp: float | None = None  # only for slides whose file gives no plausible resolution
    max_tiles: int | None = 500  # for each patient
    stain: str = "macenko"  # or reinhard, or none
    stain_reference: dict[str, Any] | None = None  # from fit_reference; None is the built-in one
    model_stain: str | None = None  # for the stored tiles, if `stain` is the classifier's alone
    context: tuple[float, ...] = ()  # wider views, as multiples of a tile's side
    seed: int = 0
    min_tissue: float = 0.5  # the share of a tile that must be tissue
    min_sharpness: float = 1.0  # see tissue.sharpness; 0 keeps blurred tiles
    outline_classes: tuple[str, ...] = ("Tumor", "Tumour")
    pyramid: bool = True  # False makes every tile from level 0


@dataclass(frozen=True)
class SlideInput:
    path: Path  # the slide's file, or the folder of a DICOM slide
    outline: Path | None  # GeoJSON from QuPath
    bag: Path  # to write


@dataclass(frozen=True)
class SlideResult:
    """A slide with a `problem` has nothing else, and no bag."""

    count: int = 0
    notes: dict[str, Any] = field(default_factory=dict)
    kept_thumbnail: bytes = b""  # JPEG that shows what became of each tile
    plain_thumbnail: bytes = b""  # JPEG of all of level 0, for heat maps
    problem: UnusableFile | None = None
