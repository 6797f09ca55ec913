"""The config of a CT or MRI source."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from msiscreen.study.config.file_sources import FileSource, Pattern
from msiscreen.study.config.section import Count, OneOf


class RadiomicsSource(FileSource):
    """One phase or sequence of CT or MRI, with a mask of the tumour."""

    roles: ClassVar[dict[str, str]] = {
        key: key for key in ("image", "mask", "second_mask", "second_image")
    }
    takes_folders: ClassVar[bool] = True

    kind: Literal["radiomics"]
    modality: Annotated[str, OneOf(["ct", "mri"])] | None = None
    """Takes the CT paper's settings (1,037 features) or the MRI paper's (851)."""
    params: str | None = None
    """A PyRadiomics parameter file, which replaces those settings."""
    engine: Annotated[str, OneOf(["native", "pyradiomics"])] = "native"
    """Both give the same columns and values."""
    image: Pattern | None = None
    """A pattern for each patient's NIfTI, NRRD or MetaImage file, or DICOM folder."""
    mask: Pattern | None = None
    """A pattern for the label image, RTSTRUCT or DICOM SEG. Sources may share one."""
    second_mask: Pattern | None = None
    """For `icc`: a second reader's masks, for any of the patients."""
    second_image: Pattern | None = None
    """For `icc`: repeat scans, measured with `second_mask` if there is one, else with `mask`."""
    perturb: bool = False
    """For `icc` with no second reader: also measure each mask moved at random by a mm or two."""
    label: Count | None = None
    """The tumour's label, in masks that have several."""
    region: str | None = None
    """The tumour's name, in masks that name several regions."""
    series: str | None = None
    """The description, number or UID of the series, in folders that hold several."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.modality and not self.params:
            raise ValueError("give `modality: ct`, `modality: mri` or a `params` file.")
        if self.image and not self.mask:
            raise ValueError("give a `mask` pattern beside `image`.")
        if self.perturb and (self.second_mask or self.second_image):
            raise ValueError("`perturb` stands in for a second reading. Give one or the other.")
        return self
