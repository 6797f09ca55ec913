"""A plan's models and sources by kind, and the names of the files that they share."""

import re
from dataclasses import dataclass
from typing import Any

from msiscreen.pipeline.plan import Plan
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
from msiscreen.study.fits import FINAL

TISSUE = "results/tissue/classifier.fit"


def _label(name: str, settings: Any) -> str:
    """A readable file name that differs whenever the settings do."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '_', name)[-40:]}-{digest(settings)[:6]}"


@dataclass(frozen=True)
class Roster:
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

    def sources(self, *kinds: str) -> list[str]:
        return [name for name, own in self.plan.config.sources.items() if own.kind in kinds]

    def start_of(self, name: str | None) -> str:
        """The file with the first weights of a model or, for None, of the tissue classifier."""
        if name and self._on_images(name).from_tissue:
            return TISSUE
        return f"results/weights/{self.backbone_of(name)}.fit"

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

    def user_of(self, encoder: str) -> str:
        return next(name for name in self.encoded if self.encoder_of(name) == encoder)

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

    def fits(self, analysis: str) -> list[str]:
        """`analysis` is a target, or the folder of one of its reruns."""
        return [FINAL] if self.is_transfer(analysis) else self.plan.fits[analysis.split("/")[0]]

    def is_transfer(self, analysis: str) -> bool:
        return analysis.split("/")[1:2] == ["transfer"]

    def _tissue(self) -> tuple[Tissue, TissueData]:
        assert self.plan.config.tissue
        assert self.plan.tissue
        return self.plan.config.tissue, self.plan.tissue

    def _on_images(self, name: str) -> EncoderModel | MilModel | NetworkModel:
        model = self.plan.config.models[name]
        assert isinstance(model, EncoderModel | MilModel | NetworkModel)
        return model

    def _backbone(self, name: str | None) -> dict[str, Any]:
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
