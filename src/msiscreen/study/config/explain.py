"""The config of explanations."""

from collections.abc import Iterator, Mapping

from pydantic import Field

from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.models import Ensemble, Model, SummaryModel
from msiscreen.study.config.section import Section, Several
from msiscreen.study.errors import suggest


class Explain(Section):
    """How models are explained. Changing it fits nothing again."""

    models: Several[str] | None = None
    """The models and stacks to explain. By default all; `[]` for none."""
    features: int = Field(12, ge=2, le=30)
    """The most features that one figure names."""
    patients: int = Field(200, ge=2, le=5000)
    """The most patients whose SHAP values are worked out."""
    gallery: int = Field(4, ge=0, le=8)
    """Cases shown for each outcome. 0 keeps images, and any burnt-in text, out of the report."""
    reader_study: int = Field(10, ge=0, le=1000)
    """Cases of each outcome that are exported blinded. 0 for none."""

    def chosen(self, models: Mapping[str, Model], ensembles: Mapping[str, Ensemble]) -> list[str]:
        able = _explainable(models, ensembles)
        return [name for name in able if self.models is None or name in self.models]

    def contradictions(
        self, models: Mapping[str, Model], ensembles: Mapping[str, Ensemble]
    ) -> Iterator[str]:
        able = _explainable(models, ensembles)
        for name in (name for name in self.models or [] if name not in able):
            if name in ensembles:
                yield f"explain.models: '{name}' is a vote. Name its members instead."
            elif name in models:
                yield f"explain.models: '{name}' has scores, and no inputs to explain. Remove it."
            else:
                yield f"explain.models: '{name}' is no model. {suggest(name, able)}"


def _explainable(models: Mapping[str, Model], ensembles: Mapping[str, Ensemble]) -> list[str]:
    return [
        *(
            name
            for name, model in models.items()
            if not isinstance(model, ImportedModel | SummaryModel)
        ),
        *(name for name, ensemble in ensembles.items() if ensemble.method == "stack"),
    ]
