"""The top level of the config, and the checks that span its parts."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from msiscreen.study.config.explain import Explain
from msiscreen.study.config.file_sources import ImageSource
from msiscreen.study.config.histology import EVERY, HistologySource, Tissue
from msiscreen.study.config.models import Ensemble, LearnerModel, Model
from msiscreen.study.config.report import Report
from msiscreen.study.config.section import Name, OneOf, Section, Several
from msiscreen.study.config.sources import Source
from msiscreen.study.config.where import Where
from msiscreen.study.errors import suggest
from msiscreen.study.values import fold

SPLITS = ("cv", "test", "unlabelled")
COHORT_COLUMNS = ("patient", "external", "left_out")
RESULT_FOLDERS = ("embeddings", "features", "pictures", "sources", "tissue", "weights")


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
    """Seeds the split and every fit."""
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
            return self.models[name].source
        ensemble = self.ensembles[name]
        inner = [source for member in ensemble.of for source in self.sources_of(member)]
        return sorted({*inner, *ensemble.passed})

    def contradictions(self) -> Iterator[str]:
        """Names that clash, or that refer to nothing."""
        yield from self._clashes()
        for name, model in self.models.items():
            for source in model.source:
                needs_images = not isinstance(model, LearnerModel)
                yield from self._unsuitable(f"models.{name}.source", source, needs_images)
        defined = list(self.models)
        for name, ensemble in self.ensembles.items():
            for member in ensemble.of:
                if member not in defined:
                    yield (
                        f"ensembles.{name}.of: '{member}' is no model or earlier ensemble. "
                        + suggest(member, defined)
                    )
            for source in ensemble.passed:
                yield from self._unsuitable(f"ensembles.{name}.with", source, needs_images=False)
            defined.append(name)
        if self.primary and self.primary not in defined:
            yield f"primary: '{self.primary}' is no model. {suggest(self.primary, defined)}"
        for name in sorted(set(self.bundles) - {*defined, EVERY}):
            yield f"bundles: '{name}' is no model. {suggest(name, defined)}"
        if self.split.by == "site" and not self.site:
            yield "split.by: name the column of hospitals as `site`."
        if self.split.by == "site" and self.repeated_cv:
            yield "repeated_cv: its new folds would not keep sites whole. Remove it, or `split.by`."
        if (baseline := self.report.baseline) and baseline not in defined:
            yield f"report.baseline: '{baseline}' is no model. {suggest(baseline, defined)}"
        yield from self.explain.contradictions(self.models, self.ensembles)
        for key, rerun in self.reruns.items():
            for name in set(rerun.models).difference(defined):
                yield f"{key}.models: '{name}' is no model. {suggest(name, defined)}"
        for name, model in self.models.items():
            if getattr(model, "combat", False) and not self.site:
                yield f"models.{name}.combat: name the column of hospitals or scanners as `site`."

    def _clashes(self) -> Iterator[str]:
        for part, names, taken in (
            ("targets", [*self.targets], [*COHORT_COLUMNS, *RESULT_FOLDERS]),
            ("external", [*self.external], [*SPLITS, "apparent", "all"]),
            ("sources", [*self.sources], []),
            ("models and ensembles", [*self.models, *self.ensembles], []),
        ):
            for name in names:
                if name.casefold() in taken:
                    yield f"{part}: the name '{name}' is already in use. Choose another."
                taken.append(name.casefold())

    def _unsuitable(self, place: str, source: str, needs_images: bool) -> Iterator[str]:
        if source not in self.sources:
            yield f"{place}: '{source}' is no source. {suggest(source, self.sources)}"
        elif needs_images and not isinstance(self.sources[source], ImageSource):
            yield f"{place}: '{source}' holds no images. Use `learner` alone on it."
        elif not needs_images and isinstance(self.sources[source], ImageSource):
            yield f"{place}: '{source}' holds images, so it needs a `network` or an `encoder`."
