"""What the job that packs a bundle is told, and which of the study's files it reads."""

import re
from pathlib import Path
from typing import Any

from msiscreen import __version__
from msiscreen.pipeline.report_specs import StudySpecs
from msiscreen.pipeline.roster import TISSUE
from msiscreen.pipeline.specs import Spec, spec_of
from msiscreen.report.answer import method_of
from msiscreen.study.config.histology import EVERY
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.models import (
    EncoderModel,
    LearnerModel,
    MilModel,
    NetworkModel,
    SummaryModel,
)
from msiscreen.study.names import POOLINGS, PREPARERS

# Each kind of model's scorer in `kinds.SCORERS`.
KINDS: dict[type, str] = {
    LearnerModel: "learner",
    EncoderModel: "encoder",
    NetworkModel: "network",
    MilModel: "attention",
    SummaryModel: "summary",
    ImportedModel: "imported",
}


class BundleSpecs(StudySpecs):
    @property
    def named(self) -> list[str]:
        """The models to bundle, as far as the config tells."""
        config = self.config
        if EVERY in config.bundles or len(self.models) == 1:
            return self.models
        return [name for name in self.models if name in (*config.bundles, config.primary)]

    @property
    def awaits_primary(self) -> bool:
        return not self.config.primary and self.named != self.models

    def spec(self, target: str, model: str) -> Spec:
        config, members = self.config, self._members(target, model)
        sources = self._sources(target, members)
        kinds = {own["kind"] for own in sources.values()}
        keeps = any(own.get("settings", {}).get("keep") for own in sources.values())
        return spec_of(
            "pack_bundle",
            [*(PREPARERS[kind] for kind in sorted(kinds & PREPARERS.keys())), *POOLINGS.values()],
            version=__version__,
            about={
                "title": self._without_ids(config.title),
                "id": config.id,
                "site": config.site,
                "target": target,
                "label": config.targets[target].model_dump(),
                "promise": config.rule_out.model_dump(),
                "left_out": [self._without_ids(own.reason) for own in config.exclude],
            },
            # As lists, since a spec's keys are sorted.
            members=list(members.items()),
            sources=list(sources.items()),
            tissue=[TISSUE, config.tissue.precision] if keeps and config.tissue else None,
            patients=f"results/{target}/patients.csv",
            metrics=f"results/{target}/metrics.csv",
        )

    def inputs(self, target: str, model: str) -> list[str]:
        spec = self.spec(target, model)
        files = [spec["patients"], spec["metrics"], *(spec["tissue"] or [])[:1]]
        for _, own in spec["members"]:
            # A network's fits are outputs one by one. The others' come as a folder.
            is_network = own["kind"] in ("network", "branched")
            first = own["fits"][0] if is_network else str(Path(own["fits"][0]).parent)
            files += [first, *own["fits"][1:], own["scores"], own["apparent"], own["seen"]]
        for name, own in spec["sources"]:
            shards = range(len(self.specs.plan.shards[name]) if "index" in own else 0)
            files += [own.get("rows"), own.get("index")]
            files += [f"results/sources/{name}/{shard}" for shard in shards]
        return [file for file in dict.fromkeys(files) if file]

    def _members(self, target: str, name: str) -> dict[str, Spec]:
        config, folder = self.config, f"results/{target}"
        found: dict[str, Spec] = {}
        own: Spec = {
            "about": method_of(config, name),
            "members": [],
            "fits": [f"{folder}/models/{name}/final.fit"],
            "scores": f"{folder}/scores/{name}.csv",
            "apparent": f"{folder}/apparent/{name}.csv",
            "seen": None,
        }
        if ensemble := config.ensembles.get(name):
            for member in ensemble.of:
                found |= self._members(target, member)
            kind = "stack" if ensemble.method == "stack" else "vote"
            own |= {"kind": kind, "members": ensemble.of, "sources": ensemble.passed}
            return found | {name: own}
        model = config.models[name]
        own |= {"kind": KINDS[type(model)], "sources": model.source}
        if name in self.specs.encoded:
            own["fits"].append(self.specs.start_of(name))
        if isinstance(model, EncoderModel):
            (own["seen"],) = self.specs.rows_of(name)
        if isinstance(model, NetworkModel) and model.passed:
            own |= {"kind": "branched", "sources": [*model.source, *model.passed]}
        if isinstance(model, SummaryModel):
            own["fits"].append(f"{folder}/models/{model.image_scores}/final.fit")
            own["seen"] = f"{folder}/image_scores/{model.image_scores}.csv"
        if isinstance(model, ImportedModel):
            source = f"{name[:54]}_score" if name in config.sources else name
            own |= {"sources": [source], "apparent": None}
        return {name: own}

    def _sources(self, target: str, members: dict[str, Spec]) -> dict[str, Spec]:
        found: dict[str, Spec] = {}
        for name, member in members.items():
            model: Any = self.config.models.get(name)
            for source in member["sources"]:
                if isinstance(model, ImportedModel):
                    own = {"kind": "scores", "column": model.column, "rows": member["scores"]}
                    found[source] = own | {"is_joined": True}
                else:
                    found[source] = self._source(source)
        return found

    def _source(self, name: str) -> Spec:
        plan, source = self.specs.plan, self.config.sources[name]
        own: Spec = {"kind": source.kind}
        if source.kind in ("table", "radiomics"):
            own["rows"] = f"results/features/{name}.parquet"
        else:
            own["index"] = f"results/sources/{name}.csv"
        if source.kind == "features":
            own["rows"] = f"results/embeddings/{name}/{name}.parquet"
        if source.kind == "table":
            return own | {"is_joined": bool(source.file)}
        patients = [items for shard in plan.shards[name] for items in shard.items.values()]
        outlined = [any("outline" in item for item in items) for items in patients]
        # A second reading only serves selection.
        settings = plan.settings[name] | ({"perturb": False} if source.kind == "radiomics" else {})
        return own | {"settings": settings, "is_outlined": sum(outlined) > len(outlined) / 2}

    def _without_ids(self, text: str) -> str:
        """A title or a reason can name a patient. A short number is rather an age or a year."""
        patients = {patient.casefold() for patient in self.specs.plan.cohort.patients}

        def hidden(word: re.Match[str]) -> str:
            is_id = word[0].casefold() in patients and not re.fullmatch(r"\d{1,4}", word[0])
            return "(a patient)" if is_id else word[0]

        return re.sub(r"\w+([-./]\w+)*", hidden, " ".join(text.split()))
