"""Each job's spec: the settings, code and data that it depends on, as one sorted plain dict.

Snakemake runs a job again when its spec changes, and the cache keys on the same settings and code.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from msiscreen.pipeline.fingerprints import code_digest
from msiscreen.pipeline.plan import PlainTable, Plan
from msiscreen.pipeline.settings import TissueData
from msiscreen.study.cache import digest
from msiscreen.study.config.file_sources import ImageSource
from msiscreen.study.config.histology import Tissue
from msiscreen.study.config.models import (
    EncoderModel,
    LearnerModel,
    MilModel,
    NetworkModel,
    SummaryModel,
)
from msiscreen.study.config.networks import MIL_LEARNERS
from msiscreen.study.fits import FINAL
from msiscreen.study.names import (
    LEARNERS,
    LOSSES,
    OPTIMIZERS,
    POOLINGS,
    PREPARERS,
    SELECTORS,
    TILE_PICKER,
)

Spec = dict[str, Any]
LEARNING = [*LEARNERS.values(), *SELECTORS.values()]
TISSUE = "results/tissue/classifier.fit"


def spec_of(script: str, entries: Iterable[str] = (), **facts: Any) -> Spec:
    spec = {"code": code_digest(script, *entries), **facts}
    return dict(json.loads(json.dumps(spec, sort_keys=True)))


def _label(name: str, settings: Any) -> str:
    """A readable file name that differs whenever the settings do."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '_', name)[-40:]}-{digest(settings)[:6]}"


@dataclass(frozen=True)
class Specs:
    plan: Plan

    def models(self, *kinds: type) -> list[str]:
        return [name for name, model in self.plan.config.models.items() if isinstance(model, kinds)]

    @property
    def learners(self) -> list[str]:
        return self.models(LearnerModel, EncoderModel)

    @property
    def networks(self) -> list[str]:
        return self.models(NetworkModel)

    @property
    def attending(self) -> list[str]:
        return self.models(MilModel)

    @property
    def summaries(self) -> list[str]:
        return self.models(SummaryModel)

    @property
    def encoded(self) -> list[str]:
        """The models whose images are embedded here."""
        return [
            name for name, own in self.plan.config.models.items() if getattr(own, "encoder", None)
        ]

    @property
    def embedded(self) -> list[str]:
        """The models on one source's embeddings, wherever those were made."""
        given = [[source] for source in self.sources("features")]
        models = self.plan.config.models
        return [name for name in models if name in self.encoded or models[name].source in given]

    @property
    def on_slides(self) -> list[str]:
        """The models that score tiles with a place."""
        models, placed = self.plan.config.models, self.sources("slides", "features")
        return [name for name in self.networks + self.attending if models[name].source[0] in placed]

    def table(self, script: str, table: PlainTable) -> Spec:
        return spec_of(script, content=digest(list(table.columns), table.model_dump()))

    def shard(self, source: str, number: str) -> Spec:
        settings = self.plan.settings[source]
        stamps = self.plan.shards[source][int(number)].stamps
        tissue = self.plan.config.tissue if settings.get("keep") else None
        entries = [PREPARERS[settings["kind"]], *[TILE_PICKER] * bool(tissue)]
        precision = tissue.precision if tissue else None
        return spec_of(
            "prepare_files", entries, settings=settings, files=stamps, precision=precision
        )

    def sources(self, *kinds: str) -> list[str]:
        return [name for name, own in self.plan.config.sources.items() if own.kind in kinds]

    def tissue(self) -> Spec:
        tissue, data = self._tissue()
        training = tissue.model_dump(
            mode="json", exclude={"classes", "validation", "model", "weights"}
        )
        facts = {"model": tissue.model, "look": data.look, "files": self.plan.stamps["tissue"]}
        return spec_of("fit_tissue", OPTIMIZERS.values(), training=training, **facts)

    def start_of(self, name: str | None) -> str:
        """The file with the first weights of a model or, for None, of the tissue classifier."""
        if name and self._on_images(name).from_tissue:
            return TISSUE
        return f"results/weights/{self.backbone_of(name)}.fit"

    def source(self, name: str) -> Spec:
        limit = getattr(self.plan.config.sources[name], "max_failed")  # noqa: B009
        filtered = digest(self.plan.filtered[name])
        return spec_of("index_source", source=name, max_failed=limit, filtered=filtered)

    def backbone_of(self, name: str | None) -> str:
        settings = self._backbone(name)
        return _label(settings["name"], settings)

    def encoder_of(self, name: str) -> str:
        """Embeddings that came as files go by the name of their source."""
        if name not in self.encoded:
            return self.plan.config.models[name].source[0]
        settings = self._backbone(name) | self._on_images(name).model_dump(
            include={"precision", "from_tissue"}
        )
        return _label(settings["name"], settings)

    def weights(self, backbone: str) -> Spec:
        models = [*self.encoded, *self.networks, None]
        settings = self._backbone(
            next(name for name in models if self.backbone_of(name) == backbone)
        )
        return spec_of(
            "fetch_weights", settings=settings, file=self.plan.stamps.get(settings["weights"])
        )

    def user_of(self, encoder: str) -> str:
        return next(name for name in self.encoded if self.encoder_of(name) == encoder)

    def embedding(self, encoder: str) -> Spec:
        return spec_of("embed_bags", precision=self._on_images(self.user_of(encoder)).precision)

    def export(self, source: str, encoder: str) -> Spec:
        name, settings = self._backbone(self.user_of(encoder))["name"], self.plan.settings[source]
        microns = settings.get("microns")
        return spec_of("export_embeddings", name=name, size=settings["size"], microns=microns)

    def rows_of(self, name: str) -> list[str]:
        """The files that hold a learner's rows."""
        model = self.plan.config.models[name]
        if name in self.encoded:
            return [f"results/embeddings/{model.source[0]}/{self.encoder_of(name)}.parquet"]
        return [
            f"results/embeddings/{source}/{source}.parquet"
            if source in self.sources("features")
            else f"results/features/{source}.parquet"
            for source in model.source
        ]

    def second_rows_of(self, name: str) -> list[str]:
        model = self.plan.config.models[name]
        if all(step.step != "icc" for step in getattr(model, "select", [])):
            return []
        scans = [source for source in model.source if source in self.sources("radiomics")]
        return [f"results/features/second_reading/{source}.parquet" for source in scans]

    def fit(self, name: str, analysis: str = "") -> Spec:
        config = self.plan.config
        model = config.models[name]
        facts: Spec = {
            "model": model.model_dump(mode="json", exclude={"weights"}),
            "seed": config.split.seed,
            "sources": {source: self.plan.settings.get(source, {}) for source in model.source},
        }
        if isinstance(model, SummaryModel):
            return spec_of("fit_summary", LEARNING, model=facts["model"], seed=facts["seed"])
        if not isinstance(model, NetworkModel | MilModel):
            return spec_of("fit_learner", LEARNING, **facts)
        facts["tunes"] = self.is_transfer(analysis)
        if facts["tunes"]:  # at one site
            facts["model"]["unlearn"] = None
        descent = [*LOSSES.values(), *OPTIMIZERS.values()]
        if isinstance(model, NetworkModel):
            return spec_of("fit_network", [*descent, *POOLINGS.values()], **facts)
        embedding = self.embedding(self.encoder_of(name)) if model.encoder else None
        layers = MIL_LEARNERS[model.learner]
        return spec_of("fit_mil", descent, embedding=embedding, layers=layers, **facts)

    def unlearnt(self, name: str) -> PlainTable:
        """The column that a model is to unlearn, or no column."""
        column, named = getattr(self.plan.config.models[name], "unlearn", None), self.plan.named
        if not column:
            return PlainTable(patients=[], numbers=[], columns={})
        return named.model_copy(update={"columns": {column: named.columns[column]}})

    def ensemble(self, name: str) -> Spec:
        config = self.plan.config
        own = config.ensembles[name]
        teams = {
            tuple(
                other for other in own.of if config.sources_of(other) == config.sources_of(member)
            )
            for member in own.of
        }
        facts = {"model": own.model_dump(mode="json"), "teams": sorted(teams)}
        return spec_of("fit_ensemble", LEARNING, seed=config.split.seed, **facts)

    def fits(self, analysis: str) -> list[str]:
        """`analysis` is a target, or the folder of one of its reruns."""
        return [FINAL] if self.is_transfer(analysis) else self.plan.fits[analysis.split("/")[0]]

    def is_transfer(self, analysis: str) -> bool:
        return analysis.split("/")[1:2] == ["transfer"]

    def share(self, kind: str) -> Spec:
        config = self.plan.config
        transfer = config.transfer if kind == "transfer" else None
        shares = transfer.shares if transfer else config.sensitivity.patients
        cohort = transfer and transfer.cohort
        return spec_of("assign_share", shares=shares, cohort=cohort, seed=config.split.seed)

    def _tissue(self) -> tuple[Tissue, TissueData]:
        assert self.plan.config.tissue
        assert self.plan.tissue
        return self.plan.config.tissue, self.plan.tissue

    def _on_images(self, name: str) -> EncoderModel | MilModel | NetworkModel:
        model = self.plan.config.models[name]
        assert isinstance(model, EncoderModel | MilModel | NetworkModel)
        return model

    def _backbone(self, name: str | None) -> Spec:
        origin = {"pretrained", "weights", "options", "mean", "std"}
        if name is None:
            tissue, data = self._tissue()
            return {
                "name": tissue.network,
                "size": data.look["size"],
                **tissue.model_dump(include=origin),
            }
        model = self._on_images(name)
        source = self.plan.config.sources[model.source[0]]
        assert isinstance(source, ImageSource)
        return {
            "name": model.network if isinstance(model, NetworkModel) else model.encoder,
            "size": source.size,
            **model.model_dump(include=origin),
        }
