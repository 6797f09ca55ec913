"""The config of slides, ready-cut tiles and the tissue classifier."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from msiscreen.study.config.file_sources import ImageSource
from msiscreen.study.config.networks import Training, Weights
from msiscreen.study.config.section import Count, OneOf, Several, Share

Stain = Annotated[str, OneOf(["macenko", "reinhard", "none"])]
EVERY = "all"


class HistologySource(ImageSource):
    """A source of H&E tiles."""

    stain: Stain = "none"
    """Stain normalisation, estimated for each slide, or over a patient's ready-cut tiles."""
    stain_reference: str | None = None
    """An image of the colours to aim at, in place of the built-in reference."""
    model_stain: Stain | None = None
    """The normalisation of the stored tiles, if only the `tissue` classifier is to see `stain`."""
    keep: Several[str] = Field([EVERY], min_length=1)
    """The classes of the `tissue` classifier to keep, or `all`."""
    keep_others: bool = False
    """Keep all classes but those in `keep`."""
    max_tiles: Count | Literal["all"] = "all"
    """A seeded sample of at most this many tiles a patient is kept."""

    @property
    def is_classified(self) -> bool:
        return [name.casefold() for name in self.keep] != [EVERY]

    @model_validator(mode="after")
    def _reference_is_used(self) -> Self:
        if self.stain_reference and self.stain == "none":
            raise ValueError("`stain_reference` needs `stain: macenko` or `stain: reinhard`.")
        return self


class TilesSource(HistologySource):
    """Ready-cut images, used with no crop and no quality control."""

    kind: Literal["tiles"]


class SlidesSource(HistologySource):
    """Whole slides: whatever OpenSlide reads, several a patient."""

    roles: ClassVar[dict[str, str]] = {"file": "files", "outline": "outlines"}
    takes_folders: ClassVar[bool] = True

    kind: Literal["slides"]
    stain: Stain = "macenko"
    """Stain normalisation, estimated for each slide."""
    keep: Several[str] = Field(default_factory=list)
    """The classes to keep, or `all`. By default tumour, if the study has a `tissue` classifier."""
    max_tiles: Count | Literal["all"] = 500
    """A seeded sample of at most this many tiles a patient is kept."""
    microns: float = Field(256, ge=16, le=4096)
    """A tile's side on the glass."""
    context: Several[Annotated[float, Field(gt=1, le=16)]] = Field(
        default_factory=list, max_length=3
    )
    """Wider views of each tile's spot, as multiples of `microns`. A network sees them together."""
    mpp: float | None = Field(None, gt=0, le=64)
    """Microns a pixel, for slides whose file does not say. It is never guessed."""
    outlines: str | None = Field(None, pattern=r"\{slide\}")
    """QuPath outlines, as `data/outlines/{slide}.geojson`. A slide without one is used whole."""
    outline_classes: Several[str] = Field(["Tumor", "Tumour"])
    """The classes of outline that mark tumour."""
    min_tissue: Share = 0.5
    """The share of a tile that must be tissue."""
    min_sharpness: float = Field(1.0, ge=0)
    """Tiles below this are left out as blurred. 0 keeps them."""
    pyramid: bool = True
    """Read from the smallest level that is fine enough. Otherwise always from level 0."""


class Tissue(Training, Weights):
    """The tissue classifier, which picks tumour tiles. It also takes the keys of fine-tuning.

    Each of its epochs shows every tile once, so `patience` and `images_per_patient` do nothing.
    """

    classes: str | None = None
    """A folder with one folder of tiles a class, as NCT-CRC-HE-100K has."""
    validation: str | None = None
    """A second such folder to measure it on, in place of held-out tiles."""
    model: str | None = None
    """In place of `classes`: the `results/tissue/classifier.fit` of an earlier study."""
    network: str = "swin_tiny_patch4_window7_224"
    """Any timm name."""
    epochs: int = Field(0, ge=0)
    """Epochs of fine-tuning. With 0 the network stays frozen under a logistic regression."""
    learning_rate: float = Field(1e-4, gt=0)
    """The peak rate."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.classes) == bool(self.model):
            raise ValueError("give either `classes`, to train it, or a trained `model`.")
        if self.validation and self.model:
            raise ValueError("`validation` measures a classifier trained from `classes`.")
        if self.loss != "bce" or self.augment == "positive":
            raise ValueError("several classes need `loss: bce`, and `augment: both` or `none`.")
        return self
