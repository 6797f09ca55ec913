"""The config of the analyses beside a study's main result: transfer, and sensitivity."""

from typing import Annotated

from pydantic import AfterValidator, Field

from msiscreen.study.config.section import Count, Section, Several

Shares = Annotated[Several[Annotated[float, Field(gt=0, lt=1)]], AfterValidator(sorted)]


class Transfer(Section):
    """Tunes the final fits on growing shares of an external cohort, and scores the same rest."""

    cohort: str
    """The external cohort."""
    shares: Shares = Field([0.1, 0.3, 0.5], min_length=1)
    """Shares of its patients. Those beyond the largest are held out from all of them."""
    models: Several[str] = Field(default_factory=list)
    """By default all that learn from data of their own: no ensemble, summary or imported score."""


class Sensitivity(Section):
    """What the result hangs on. Each key asks for one analysis."""

    models: Several[str] = Field(default_factory=list)
    """The models and ensembles to analyse, each where it applies. By default all."""
    patients: Shares = Field(default_factory=list)
    """Shares of the training patients to fit again on."""
    tiles: Annotated[Several[Count], AfterValidator(sorted)] = Field(default_factory=list)
    """Numbers of images a patient to score from."""
    biopsy: Annotated[Several[Annotated[float, Field(gt=0)]], AfterValidator(sorted)] = Field(
        default_factory=list
    )
    """Sides, in millimetres, of one square region of a slide to score from."""
    pooling: bool = False
    """Pool a fine-tuned network's image scores by each rule."""
    tissue: bool = False
    """Fit a twin of each H&E model on the tiles that are no tumour. It needs `tissue`."""
    stain: bool = False
    """Fit a twin of each H&E model without stain normalisation, or with it if it has none."""
    influential: int = Field(0, ge=0)
    """Leave out this many patients: those who help the AUROC most, then who harm it most."""
    correlate: Several[str] = Field(default_factory=list)
    """Columns of numbers to correlate with the risk."""

    @property
    def is_wanted(self) -> bool:
        return any(self.model_dump(exclude={"models"}).values())
