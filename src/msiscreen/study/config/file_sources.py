"""What the config of every source of raw files has."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from msiscreen.study.config.section import Section, Share
from msiscreen.study.config.where import Where


def _names_the_patient(pattern: str) -> str:
    if "{patient}" not in pattern:
        raise ValueError(f"'{pattern}' needs {{patient}} where the ID stands in the path.")
    return pattern


Pattern = Annotated[str, AfterValidator(_names_the_patient)]


class FileSource(Section):
    """What all sources of raw files share."""

    # Each part of one item: its column in a manifest, and the key that holds its pattern.
    roles: ClassVar[dict[str, str]] = {"file": "files"}
    # Whether an item may be a folder, as a DICOM series is.
    takes_folders: ClassVar[bool] = False

    manifest: str | None = None
    """Or a table of `patient`, `file` and any `outline`, or `image` and `mask`."""
    where: Where | None = None
    """Keeps only the manifest's rows that pass this filter."""
    max_failed: Share = 0.2
    """The run stops if no file can be read for more than this share of the source's patients."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        key = next(iter(self.roles.values()))
        if (getattr(self, key) is None) == (self.manifest is None):
            raise ValueError(f"give either `{key}` or `manifest`.")
        if self.manifest and self.patterns:
            key = self.roles[next(iter(self.patterns))]
            raise ValueError(f"a `manifest` names all files in its columns. Remove `{key}`.")
        if self.where and not self.manifest:
            raise ValueError("`where` filters the rows of a `manifest`, so it needs one.")
        return self

    @property
    def patterns(self) -> dict[str, str]:
        """By role, those that are given."""
        return {role: getattr(self, key) for role, key in self.roles.items() if getattr(self, key)}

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


class FeaturesSource(FileSource):
    """Embeddings that STAMP, TRIDENT or CLAM wrote: one HDF5 file a slide."""

    kind: Literal["features"]
    files: Pattern | None = None
    """A pattern with `{patient}`, such as `data/uni/{patient}-*.h5`."""
