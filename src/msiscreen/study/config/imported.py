"""The config of a model that was fitted elsewhere, and comes as a table of scores."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from msiscreen.study.config.section import Section

ORIGINS = ("other_patients", "out_of_fold")


def _unseen(origin: Any) -> str:
    name = "_".join(str(origin or "").casefold().replace("-", " ").split())
    if name not in ORIGINS:
        raise ValueError(
            "write `other_patients` if the model learnt from none of these patients, or "
            "`out_of_fold` if each score is from a fit that left that patient out. Scores from a "
            "model fitted on these same patients can be neither validated nor stacked."
        )
    return name


class ImportedModel(Section):
    """Scores from elsewhere, on any scale. Each fold maps them to risks; AUROC is their own."""

    scores: str
    """A CSV, TSV or Excel table, one row a patient, joined on `id`."""
    column: str = "score"
    """Its column of scores. Higher means more likely positive; empty means no score."""
    sheet: str | None = None
    """Its sheet, if several would do."""
    trained_on: Annotated[
        Literal["other_patients", "out_of_fold"] | None, BeforeValidator(_unseen)
    ] = Field(None, validate_default=True)
    """Required: whether the model learnt from other patients, or these scores are out of fold."""

    @property
    def source(self) -> list[str]:
        return []
