"""One small scorer for each kind of member that sees a patient's images, or their embeddings."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.bundle import checks, probes
from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.learners import export_learner, restore_learner
from msiscreen.bundle.members import Content, Learner, Scorer
from msiscreen.bundle.networks import export_network, restore_network, vet_blueprint
from msiscreen.evaluation.risk import Floats, RiskMap, expit, logit
from msiscreen.mil.summaries import histograms, weighted
from msiscreen.networks.pooling import branch_logit, pool
from msiscreen.pipeline.rows import read_rows
from msiscreen.study.config.networks import MIL_LEARNERS
from msiscreen.study.embeddings import embedding_rows
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.preparation import transformed
from msiscreen.tabular.storage import restored

MOST_VIEWS = 4


def _network_of(network: StoredFit, user: StoredFit) -> Content:
    """`user` is the fit that was given the network's precision and images."""
    (settings,) = user.facts["sources"].values()
    own = {
        "precision": user.facts["model"]["precision"],
        "views": 1 + len(settings.get("context", [])),
    }
    return {"network": export_network(network), **own}


class OnImages(Scorer):
    """It sees one patient's bags at a time, and makes one row of `seen_as` of them.

    Its first source has the bags. Without a `network`, they hold embeddings already.
    """

    is_headless = False

    def __init__(self, name: str, sources: list[str], members: list[str], content: Content) -> None:
        super().__init__(name, sources, members, content)
        self.views = content.get("views", 1)
        if "network" in content:
            vet_blueprint(content["network"])
        if not 1 <= self.views <= MOST_VIEWS:
            raise ValueError("a network has too many views")

    def runner(self) -> Any:
        if "network" not in self.content:
            return None
        from msiscreen.networks.inference import Runner

        fit = restore_network(self.content["network"])
        return Runner.load(fit, self.content["precision"], self.is_headless)

    def outputs(self, runner: Any, bags: Sequence[Path]) -> Floats:
        """One row an image."""
        from msiscreen.study.bags import read_items

        parts = [runner.outputs(bag) if runner else [read_items(bag)] for bag in bags]
        return np.concatenate([batch for own in parts for batch in own], dtype=float)

    def probe(self, runner: Any) -> Floats:
        """What it sees in the synthetic images."""
        return self.see(checks.network_outputs(runner, self.views))

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        return evidence.seen[self.name]

    @abstractmethod
    def see(self, outputs: Floats) -> Floats: ...

    @abstractmethod
    def seen_as(self, rows: Floats, patients: Any) -> pd.DataFrame: ...

    @abstractmethod
    def seen_in_study(self, file: Path, risks: "pd.Series[float]", known: Evidence) -> pd.DataFrame:
        """The training patients' rows, from their `risks` or a `file` of the study."""

    @abstractmethod
    def view(self, outputs: Floats, site: str) -> tuple[Floats, Floats]:
        """Each image's score from 0 to 1, and the direction of outputs in which the risk rises."""


class ToLogit(OnImages):
    """What it sees is the logit of the risk."""

    def seen_as(self, rows: Floats, patients: Any) -> pd.DataFrame:
        return pd.DataFrame(np.reshape(rows, (-1, 1)), patients, ["logit"])

    def seen_in_study(self, file: Path, risks: "pd.Series[float]", known: Evidence) -> pd.DataFrame:
        return self.seen_as(logit(risks, 1e-300), risks.index)

    def risks(self, inputs: pd.DataFrame) -> Floats:
        return expit(inputs["logit"])


class Network(ToLogit):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        return _network_of(fits[0], fits[0]) | {
            key: fits[0].facts[key] for key in ("pooling", "risk")
        }

    def see(self, outputs: Floats) -> Floats:
        pooled = pool(outputs[:, 0], **self.content["pooling"])
        return RiskMap(**self.content["risk"]).logits([pooled])

    def view(self, outputs: Floats, site: str) -> tuple[Floats, Floats]:
        return expit(outputs[:, 0]), np.ones(1)


class Branched(Network):
    """Its other sources' columns add to the logit."""

    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        own = {"learner": export_learner(restored(fits[0])), "branch": fits[0].facts["branch"]}
        return Network.pack(*fits) | own

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        seen = evidence.seen[self.name]
        return seen.add_prefix("(images) ").join(self._columns(evidence, seen.index))

    def seen_in_study(self, file: Path, risks: "pd.Series[float]", known: Evidence) -> pd.DataFrame:
        added = self._added(self._columns(known, risks.index))
        return self.seen_as(logit(risks, 1e-300) - added, risks.index)

    def risks(self, inputs: pd.DataFrame) -> Floats:
        # Only the synthetic rows have gaps there.
        return expit(inputs["(images) logit"].fillna(0) + self._added(inputs))

    def _columns(self, evidence: Evidence, patients: pd.Index) -> pd.DataFrame:
        encoder = self.content["learner"]["encode"]
        names = [*encoder["numbers"], *dict(encoder["levels"])]
        return evidence.joined(self.sources[1:], "outer").reindex(patients, columns=names)

    def _added(self, rows: pd.DataFrame) -> Floats:
        values = transformed(restore_learner(self.content["learner"]).steps, rows).tolist()
        added = np.array([branch_logit(self.content["branch"], own) for own in values])
        return np.asarray(self.content["risk"]["slope"] * added)


class Attention(ToLogit):
    is_headless = True

    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        fit, *encoder = fits
        own = {key: fit.facts[key] for key in ("shape", "risk")}
        (own["weights"],) = fit.parts.values()
        return own | (_network_of(encoder[0], fit) if encoder else {})

    @cached_property
    def _attention(self) -> Any:
        from msiscreen.mil import attention

        shape, weights = self.content["shape"], bytes(self.content["weights"])
        numbers = shape["width"] * (shape["features"] + shape["width"])
        if shape["layers"] not in MIL_LEARNERS.values() or not 0 < 4 * numbers < len(weights):
            raise ValueError("its attention does not suit its weights")
        return attention.restored(StoredFit({"shape": shape}, {attention.WEIGHTS: weights}))

    def probe(self, runner: Any) -> Floats:
        if runner:
            return super().probe(runner)
        return self.see(probes.vectors(self._attention.shape["features"]))

    def see(self, outputs: Floats) -> Floats:
        return RiskMap(**self.content["risk"]).logits([self._attention.look(outputs).logit])

    def view(self, outputs: Floats, site: str) -> tuple[Floats, Floats]:
        """The scores are its attention, over the highest."""
        attention = self._attention.look(outputs).attention
        return attention / attention.max(), self._attention.steepest(outputs)


class Encoder(OnImages, Learner):
    is_headless = True

    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        return Learner.pack(*fits) | _network_of(fits[1], fits[0])

    def see(self, outputs: Floats) -> Floats:
        return np.asarray(outputs.mean(axis=0))

    def seen_as(self, rows: Floats, patients: Any) -> pd.DataFrame:
        return embedding_rows(rows, patients)

    def seen_in_study(self, file: Path, risks: "pd.Series[float]", known: Evidence) -> pd.DataFrame:
        return read_rows([file])

    def view(self, outputs: Floats, site: str) -> tuple[Floats, Floats]:
        from msiscreen.explain.viewers import steepest

        rows = self.seen_as(np.vstack([self.see(outputs), outputs]), None)
        rows = self.sited(rows, pd.Series(site, rows.index))
        return self.risks(rows[1:]), steepest(self.model, rows[:1])[: outputs.shape[1]]

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        return self.sited(evidence.seen[self.name], evidence.sites)


class Summary(OnImages, Learner):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        own = {key: fits[0].facts[key] for key in ("bins", "idf")}
        return Learner.pack(*fits) | _network_of(fits[1], fits[1]) | own

    def probe(self, runner: Any) -> Floats:
        """The scores themselves, since one on the edge of a bin can fall either way."""
        return checks.network_outputs(runner, self.views)[:, 0]

    def see(self, outputs: Floats) -> Floats:
        return self._rows({"": expit(outputs[:, 0])}).to_numpy()[0]  # type: ignore[no-any-return]

    def seen_as(self, rows: Floats, patients: Any) -> pd.DataFrame:
        return pd.DataFrame(rows, patients, self._rows({}).columns)

    def seen_in_study(self, file: Path, risks: "pd.Series[float]", known: Evidence) -> pd.DataFrame:
        from msiscreen.pipeline.image_scores import read_image_scores

        return self._rows(read_image_scores(file))

    def view(self, outputs: Floats, site: str) -> tuple[Floats, Floats]:
        return expit(outputs[:, 0]), np.ones(1)

    def _rows(self, scores: dict[str, Floats]) -> pd.DataFrame:
        if not 0 < (bins := self.content["bins"]) <= 1000:
            raise ValueError("a summary has too many bins")
        return weighted(histograms(scores, bins), self.content["idf"])
