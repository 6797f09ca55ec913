"""The config of each kind of source."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from msiscreen.study.config.section import Section, Several, Share
from msiscreen.study.config.where import Where
from msiscreen.study.errors import suggest


def _names_the_patient(pattern: str) -> str:
    if "{patient}" not in pattern:
        raise ValueError(f"'{pattern}' needs {{patient}} where the ID stands in the path.")
    return pattern


Pattern = Annotated[str, AfterValidator(_names_the_patient)]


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


class FileSource(Section):
    """What all sources of raw files share."""

    # Each part of one item: its column in a manifest, and the key that holds its pattern.
    roles: ClassVar[dict[str, str]] = {"file": "files"}

    manifest: str | None = None
    """In place of patterns: a table of `patient` and `file` (or, for scans, `image` and `mask`)."""
    where: Where | None = None
    """Keeps only the manifest's rows that pass this filter."""
    max_failed: Share = 0.2
    """The run stops if no file can be read for more than this share of the source's patients."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        key = next(iter(self.roles.values()))
        if (getattr(self, key) is None) == (self.manifest is None):
            raise ValueError(f"give either `{key}` or `manifest`.")
        if self.where and not self.manifest:
            raise ValueError("`where` filters the rows of a `manifest`, so it needs one.")
        return self

    def settings(self) -> dict[str, Any]:
        """How files are prepared, apart from where they are."""
        return self.model_dump(
            mode="json", exclude={*FileSource.model_fields, *self.roles.values()}
        )


class ImageSource(FileSource):
    """A source that gives bags of images."""

    files: Pattern | None = None
    """A pattern with `{patient}`, `*`, `?` and `**`, such as `data/frames/{patient}/*`."""
    size: int = Field(224, ge=32, le=1024)
    """The side in pixels at which images are stored and shown to networks."""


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
    """Colonoscopy frames: JPEG, PNG or BMP of any size."""

    kind: Literal["endoscopy"]
    crop: bool = True
    """Cut off the black border and the text on it."""
    quality: Quality = Quality()
    """Limits for blurred, overexposed, dark and narrow-band frames."""


class TilesSource(ImageSource):
    """Ready-cut images, used with no crop and no quality control."""

    kind: Literal["tiles"]


KINDS = ("table", "endoscopy", "tiles")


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
    TableSource | EndoscopySource | TilesSource,
    Field(discriminator="kind"),
    BeforeValidator(_known_kind),
]
