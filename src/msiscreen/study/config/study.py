"""The top level of the config."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from msiscreen.study.config.analyses import Sensitivity, Transfer
from msiscreen.study.config.explain import Explain
from msiscreen.study.config.histology import EVERY, HistologySource, Tissue
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.models import Ensemble, Model, SummaryModel
from msiscreen.study.config.report import Report
from msiscreen.study.config.section import Name, OneOf, Section, Several
from msiscreen.study.config.sources import Source
from msiscreen.study.config.twins import Twin, twins_of
from msiscreen.study.config.where import Where
from msiscreen.study.values import fold

COHORT_COLUMNS = ("patient", "external", "left_out")


class Target(Section):
    """A yes/no label. Values match whole, in any letter case."""

    column: str | None = None
    """The column that holds it."""
    any_of: Several[str] | None = None
    """In place of `column`: positive if any of these is, negative only if all are."""
    positive: Several[str] = Field(min_length=1)
    """The values that mean yes."""
    negative: Several[str] = Field(min_length=1)
    """The values that mean no."""
    unknown: Several[str] = Field(default_factory=list)
    """Values that mean no result, such as `failed`. Empty cells and `N/A` always do."""

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.column else self.any_of or []

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if bool(self.column) == bool(self.any_of):
            raise ValueError("give either `column` or `any_of`.")
        lists = (self.positive, self.negative, self.unknown)
        for value in [*self.positive, *self.negative]:
            if sum(fold(value) in map(fold, values) for values in lists) > 1:
                raise ValueError(f"'{value}' has two meanings. Keep it in one list.")
        return self


class Exclusion(Section):
    """Patients to leave out. Each entry is a line in the flow chart."""

    reason: str = Field(min_length=1)
    """The words for the flow chart."""
    where: Where
    """Who is left out."""


class External(Section):
    """Patients that no model of the study learns from."""

    where: Where | None = None
    """Who belongs to the cohort."""
    patients: str | None = None
    """A table of its own, with the same columns. With `where`, only the rows that pass."""
    sheet: str | None = None
    """That table's sheet, if several would do."""

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not self.where and not self.patients:
            raise ValueError("give `where`, or a table of its own as `patients`.")
        return self


class Split(Section):
    """How the split is drawn. It is drawn once, so these cannot change afterwards."""

    test: float = Field(0.2, ge=0, lt=1)
    """The share held out for the test. 0 is cross-validation alone."""
    folds: int = Field(5, ge=2, le=50)
    """Folds of cross-validation."""
    seed: int = Field(0, ge=0)
    """Seeds the split and every model's fits."""
    by: Annotated[str, OneOf(["patient", "site"])] = "patient"
    """`site` keeps each `site` whole. With no more sites than folds, each is left out in turn."""


class RuleOut(Section):
    """What the rule-out threshold must promise."""

    sensitivity: float = Field(0.95, gt=0, lt=1)
    """The share of positive patients that must stay above the threshold."""
    confidence: float = Field(0.9, gt=0, lt=1)
    """How sure that promise must be."""


class Repeats(Section):
    """Cross-validation run again. Its results go to a table of their own."""

    repeats: int = Field(ge=1, le=1000)
    """How many times."""
    models: Several[str] = Field(default_factory=list)
    """The models and ensembles to fit each time. By default all."""


class Config(Section):
    """A study. Relative paths start at the study's folder."""

    title: str = "msiscreen study"
    """The report's heading."""
    patients: str
    """A CSV, TSV or Excel table, one row a patient."""
    sheet: str | None = None
    """Its sheet, if several would do."""
    id: str = "patient"
    """The column of patient IDs."""
    site: str | None = None
    """The column that names the hospital or scanner."""
    targets: dict[Name, Target] = Field(min_length=1)
    """What to predict, by name. Every model is fitted for every target."""
    exclude: list[Exclusion] = Field(default_factory=list)
    """Exclusions, applied in order."""
    external: dict[Name, External] = Field(default_factory=dict)
    """External cohorts, by name."""
    split: Split = Split()
    """The locked split."""
    rule_out: RuleOut = RuleOut()
    """The promise of the rule-out threshold."""
    sources: dict[Name, Source] = Field(default_factory=dict)
    """The data, by name. A study of imported scores alone needs none."""
    tissue: Tissue | None = None
    """The classifier that picks tumour tiles from slides."""
    models: dict[Name, Model] = Field(min_length=1)
    """Models, by name."""
    ensembles: dict[Name, Ensemble] = Field(default_factory=dict)
    """Ensembles, by name."""
    primary: str | None = None
    """The model that the report leads with. By default the best in cross-validation."""
    bundles: Several[str] = Field(default_factory=list)
    """Models and ensembles to bundle besides the primary one, or `all`."""
    repeated_cv: Repeats | None = None
    """Repeats cross-validation over new folds of the same `cv` patients."""
    shuffled: Repeats | None = None
    """Repeats cross-validation with the labels shuffled, which must give chance."""
    transfer: Transfer | None = None
    """Transfer to a new site. It changes none of the study's own models."""
    sensitivity: Sensitivity = Sensitivity()
    """Sensitivity analyses."""
    export_embeddings: bool = False
    """Also write each encoder's embeddings as STAMP reads them."""
    explain: Explain = Explain()
    """Which models are explained, and at what length."""
    report: Report = Report()
    """What the report describes and compares. Changing it reruns no fit."""

    @model_validator(mode="after")
    def _slides_keep_tumour(self) -> Self:
        for source in self.sources.values():
            if isinstance(source, HistologySource) and not source.keep:
                source.keep = ["tumour" if self.tissue else EVERY]
        return self

    @model_validator(mode="after")
    def _implied_parts_exist(self) -> Self:
        for name, twin in self.twins:
            (source,) = self.models[name].source
            own, other = f"{source}_{twin.suffix}", f"{name}_{twin.suffix}"
            copies: list[tuple[dict[str, Any], str, Any]] = [
                (self.sources, own, self.sources[source].model_copy(update=twin.changes)),
                (self.models, other, self.models[name].model_copy(update={"source": [own]})),
            ]
            for part, key, copy in copies:
                if part.setdefault(key, copy).model_dump() != copy.model_dump():
                    raise ValueError(
                        f"sensitivity.{twin.analysis} needs the name '{key}'. Free it."
                    )
        for model in self.models.values():
            if isinstance(model, SummaryModel) and model.image_scores in self.models:
                model._source = self.models[model.image_scores].source
        return self

    @property
    def twins(self) -> list[tuple[str, Twin]]:
        """Each model that gets a twin, which is named after it and the twin's suffix."""
        found = [
            (name, twin)
            for name, model in self.models.items()
            if name in (self.sensitivity.models or [name]) and not isinstance(model, SummaryModel)
            for source in map(self.sources.get, model.source[:1])
            if isinstance(source, HistologySource)
            for twin in twins_of(source, self.sensitivity)
        ]
        made = {f"{name}_{twin.suffix}" for name, twin in found}
        return [(name, twin) for name, twin in found if name not in made]

    @property
    def names(self) -> list[str]:
        """Of the models, then of the ensembles."""
        return [*self.models, *self.ensembles]

    @property
    def candidates(self) -> list[str]:
        """The models and ensembles that can become the primary one: all but the twins."""
        made = {f"{name}_{twin.suffix}" for name, twin in self.twins}
        return [name for name in self.names if name not in made]

    @property
    def analysed(self) -> list[str]:
        """The models and ensembles of the sensitivity analyses."""
        return self.sensitivity.models or self.candidates

    @property
    def transferable(self) -> list[str]:
        own = {name: self.models[name] for name in self.candidates if name in self.models}
        return [name for name in own if not isinstance(own[name], ImportedModel | SummaryModel)]

    @property
    def named_columns(self) -> list[str]:
        """Columns of the patient table that are read, but are no model's input."""
        unlearnt = [getattr(model, "unlearn", None) for model in self.models.values()]
        return list(dict.fromkeys([*filter(None, unlearnt), *self.sensitivity.correlate]))

    @property
    def weight_files(self) -> dict[str, str]:
        """The files that networks start from, by their key."""
        parts = {"tissue": self.tissue, **{f"models.{n}": own for n, own in self.models.items()}}
        found = {f"{key}.weights": getattr(part, "weights", None) for key, part in parts.items()}
        return {key: path for key, path in found.items() if path}

    @property
    def reruns(self) -> dict[str, Repeats]:
        given = {"repeated_cv": self.repeated_cv, "shuffled": self.shuffled}
        return {name: repeats for name, repeats in given.items() if repeats}

    def sources_of(self, name: str) -> list[str]:
        """The sources behind a model or an ensemble."""
        if name in self.models:
            return [*self.models[name].source, *getattr(self.models[name], "passed", [])]
        ensemble = self.ensembles[name]
        inner = [source for member in ensemble.of for source in self.sources_of(member)]
        return sorted({*inner, *ensemble.passed})
