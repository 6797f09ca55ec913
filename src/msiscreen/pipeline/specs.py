"""Each job's spec: the settings, code and data that it depends on, as one sorted plain dict.

Snakemake runs a job again when its spec changes, and the cache keys on the same settings and code.
"""

import json
from collections.abc import Iterable
from typing import Any

from msiscreen.pipeline.fingerprints import code_digest
from msiscreen.pipeline.plan import PlainTable
from msiscreen.pipeline.roster import Roster
from msiscreen.study.cache import digest
from msiscreen.study.config.models import MilModel, NetworkModel, SummaryModel
from msiscreen.study.config.networks import MIL_LEARNERS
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


def spec_of(script: str, entries: Iterable[str] = (), **facts: Any) -> Spec:
    spec = {"code": code_digest(script, *entries), **facts}
    return dict(json.loads(json.dumps(spec, sort_keys=True)))


class Specs(Roster):
    def table(self, script: str, table: PlainTable) -> Spec:
        return spec_of(script, content=digest(table.model_dump_json()))

    def shard(self, source: str, number: str) -> Spec:
        settings = self.plan.settings[source]
        stamps = self.plan.shards[source][int(number)].stamps
        tissue = self.plan.config.tissue if settings.get("keep") else None
        entries = [PREPARERS[settings["kind"]], *[TILE_PICKER] * bool(tissue)]
        precision = tissue.precision if tissue else None
        return spec_of(
            "prepare_files", entries, settings=settings, files=stamps, precision=precision
        )

    def tissue(self) -> Spec:
        tissue, data = self._tissue()
        training = tissue.model_dump(
            mode="json", exclude={"classes", "validation", "model", "weights"}
        )
        facts = {"model": tissue.model, "look": data.look, "files": self.plan.stamps["tissue"]}
        return spec_of("fit_tissue", OPTIMIZERS.values(), training=training, **facts)

    def source(self, name: str) -> Spec:
        limit = getattr(self.plan.config.sources[name], "max_failed")  # noqa: B009
        filtered = digest(self.plan.filtered[name])
        return spec_of("index_source", source=name, max_failed=limit, filtered=filtered)

    def weights(self, backbone: str) -> Spec:
        models = [*self.encoded, *self.networks, None]
        settings = self._backbone(
            next(name for name in models if self.backbone_of(name) == backbone)
        )
        return spec_of(
            "fetch_weights", settings=settings, file=self.plan.stamps.get(settings["weights"])
        )

    def embedding(self, encoder: str) -> Spec:
        return spec_of("embed_bags", precision=self._on_images(self.user_of(encoder)).precision)

    def export(self, source: str, encoder: str) -> Spec:
        name, settings = self._backbone(self.user_of(encoder))["name"], self.plan.settings[source]
        microns = settings.get("microns")
        return spec_of("export_embeddings", name=name, size=settings["size"], microns=microns)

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

    def share(self, kind: str) -> Spec:
        config = self.plan.config
        transfer = config.transfer if kind == "transfer" else None
        shares = transfer.shares if transfer else config.sensitivity.patients
        cohort = transfer and transfer.cohort
        return spec_of("assign_share", shares=shares, cohort=cohort, seed=config.split.seed)
