"""The config of tables and frames, and the choice among all kinds of source."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from msiscreen.study.config.file_sources import FeaturesSource, ImageSource
from msiscreen.study.config.histology import SlidesSource, TilesSource
from msiscreen.study.config.radiomics import RadiomicsSource
from msiscreen.study.config.section import Section, Several, Share
from msiscreen.study.errors import suggest


class TableSource(Section):
    """Columns of the patient table, or of a second table joined on `id`."""

    kind: Literal["table"]
    columns: Several[str] = Field(default_factory=list)
    """The columns to use. With `file`, all of them by default."""
    file: str | None = None
    """A second table, one row a patient."""
    sheet: str | None = None
    """Its sheet, if several would do."""
    categories: Several[str] = Field(default_factory=list)
    """Columns to read as categories although they hold numbers, such as a stage of 1, 2, 3C."""

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if not self.columns and not self.file:
            raise ValueError("give `columns`, or a second table as `file`.")
        return self


class Quality(Section):
    """The limits past which a frame is dropped. `results/sources/{source}.csv` has each measure."""

    min_sharpness: float = Field(0.56, ge=0)
    """The strength of fine detail over that of coarser detail. 0 keeps blurred frames."""
    max_glare: Share = 0.3
    """The share of the field that is burnt out. 1 keeps overexposed frames."""
    min_brightness: float = Field(30, ge=0, le=255)
    """The field's median grey level. 0 keeps dark frames."""
    min_redness: float = Field(0.06, ge=-1, le=1)
    """Red's lead over green, (R − G) / (R + G). −1 keeps narrow-band frames."""


class EndoscopySource(ImageSource):
    """Colonoscopy frames: JPEG, PNG, BMP or TIFF."""

    kind: Literal["endoscopy"]
    crop: bool = True
    """Cut off the black border and the text on it."""
    quality: Quality = Quality()
    """Limits for blurred, overexposed, dark and narrow-band frames."""


KINDS = ("table", "endoscopy", "tiles", "slides", "radiomics", "features")


def _known_kind(source: Any) -> Any:
    if not isinstance(source, dict):
        return source
    key = next((key for key in source if str(key).casefold() == "kind"), None)
    if key is None:
        raise ValueError(f"give its `kind`: one of {', '.join(KINDS)}.")
    kind = str(source[key]).strip().casefold()
    if kind not in KINDS:
        raise ValueError(f"the kind '{source[key]}' is unknown. {suggest(kind, KINDS)}")
    return {**source, "kind": kind}


Source = Annotated[
    TableSource | EndoscopySource | TilesSource | SlidesSource | RadiomicsSource | FeaturesSource,
    Field(discriminator="kind"),
    BeforeValidator(_known_kind),
]
