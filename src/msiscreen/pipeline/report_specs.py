"""The specs of the jobs that evaluate, audit and report. No fit depends on any of them."""

from dataclasses import dataclass

from msiscreen import __version__
from msiscreen.pipeline.specs import Spec, Specs, spec_of
from msiscreen.study.cache import digest, file_digest
from msiscreen.study.characteristics import clinical_sources
from msiscreen.study.config.study import Config
from msiscreen.study.shipped import PACKAGE


@dataclass(frozen=True)
class StudySpecs:
    """For jobs that look at a whole study."""

    specs: Specs

    @property
    def config(self) -> Config:
        return self.specs.plan.config

    @property
    def models(self) -> list[str]:
        return self.config.names


class ReportSpecs(StudySpecs):
    @property
    def figures(self) -> list[str]:
        """Those that the study has something to show in."""
        plan = self.specs.plan
        optional = {
            "delong": len(self.models) > 1,
            "subgroups": plan.subgroups.columns,
            "odds_ratios": plan.described.columns,
        }
        always = ["auroc", "roc", "precision_recall", "calibration", "decision", "confusion"]
        return always + [name for name, wanted in optional.items() if wanted]

    @property
    def checklists(self) -> list[str]:
        return ["tripod_ai", "stard", *["clear"] * bool(self.specs.sources("radiomics"))]

    def inputs_of(self, name: str) -> list[str]:
        """The files behind a model's own inputs: rows, a source's index, or none."""
        if name in self.config.ensembles:
            return [f"results/features/{own}.parquet" for own in self.config.ensembles[name].passed]
        if name in self.specs.networks + self.specs.summaries:
            return [f"results/sources/{self.config.models[name].source[0]}.csv"]
        return (
            self.specs.rows_of(name) if name in self.specs.learners + self.specs.attending else []
        )

    def evaluation(self) -> Spec:
        models = self.config.models.items()
        frozen = [
            name for name, own in models if getattr(own, "trained_on", "") == "other_patients"
        ]
        rule_out = self.config.rule_out.model_dump()
        names = self.config.candidates
        return spec_of("evaluate_models", rule_out=rule_out, names=names, frozen=frozen)

    def analysis(self) -> Spec:
        config, clinical = self.config, set(clinical_sources(self.config))
        plain = [name for name in config.models if self._is_within(name, clinical)]
        baseline = config.report.baseline or next(iter(plain), "")
        own = set(config.sources_of(baseline)) if baseline else set()
        others = [name for name in self.models if baseline and name != baseline]
        # A model on the baseline's own columns alone is no new modality.
        adding = [name for name in others if not self._is_within(name, own)]
        return spec_of(
            "analyse_models",
            models=self.models,
            rule_out=config.rule_out.model_dump(),
            baseline=baseline,
            adding=adding,
            containing=[name for name in adding if own and own <= set(config.sources_of(name))],
            content=digest(self.specs.plan.described.model_dump_json()),
        )

    def audit(self) -> Spec:
        return spec_of(
            "audit_models",
            config=self.config.model_dump_json(exclude={"title", "report"}),
            inputs={name: self.inputs_of(name) for name in self.models},
            content=digest(self.specs.plan.subgroups.model_dump_json()),
        )

    def drawing(self) -> Spec:
        return spec_of("draw_figures", models=self.models, primary=self.config.primary)

    def page(self) -> Spec:
        folder = PACKAGE / "report"
        return spec_of(
            "write_report",
            # As text, because the order of the config's models is the order of the report.
            config=self.config.model_dump_json(),
            settings=self.specs.plan.settings,
            figures=self.figures,
            forms=[file_digest(file) for file in sorted((folder / "forms").iterdir())],
            version=__version__,
        )

    def _is_within(self, name: str, sources: set[str]) -> bool:
        if ensemble := self.config.ensembles.get(name):
            inner = all(self._is_within(member, sources) for member in ensemble.of)
            return inner and sources.issuperset(ensemble.passed)
        own = self.config.sources_of(name)
        return bool(own) and sources.issuperset(own)
