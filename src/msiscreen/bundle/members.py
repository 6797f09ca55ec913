"""One small scorer for each kind of member that works on rows or on other members."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.learners import export_learner, restore_learner
from msiscreen.ensembles.stacking import stack_rows
from msiscreen.ensembles.voting import predict_vote
from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.importing import predict_scores
from msiscreen.pipeline.learning import with_site
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.fitting import RowModel
from msiscreen.tabular.storage import restored

Content = dict[str, Any]


class Scorer(ABC):
    def __init__(self, name: str, sources: list[str], members: list[str], content: Content) -> None:
        self.name, self.sources, self.members, self.content = name, sources, members, content

    @staticmethod
    @abstractmethod
    def pack(*fits: StoredFit) -> Content:
        """What scoring needs of the final fit, and nothing else: its spec can hold paths."""

    @abstractmethod
    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        """A row for each patient who can be scored."""

    @abstractmethod
    def risks(self, inputs: pd.DataFrame) -> Floats: ...

    def risks_alone(self, evidence: Evidence) -> "pd.Series[float]":
        """From its own sources, as if none of its members had data."""
        nobody = pd.Series([], evidence.patients[:0], float)
        inputs = self.inputs(replace(evidence, risks=dict.fromkeys(self.members, nobody)))
        return pd.Series(self.risks(inputs) if len(inputs) else [], inputs.index, float)

    def _of_members(self, evidence: Evidence) -> pd.DataFrame:
        return pd.DataFrame({name: evidence.risks[name] for name in self.members}, dtype=float)


class Learner(Scorer):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        return {"learner": export_learner(restored(fits[0]))}

    @cached_property
    def model(self) -> RowModel:
        return restore_learner(self.content["learner"])

    @property
    def columns(self) -> set[str]:
        """Those that it reads."""
        encoder = dict(self.model.steps)["encode"]
        return {*encoder.numbers_, *encoder.levels_}

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        return self.sited(evidence.joined(self.sources, "inner"), evidence.sites)

    def sited(self, rows: pd.DataFrame, sites: "pd.Series[str]") -> pd.DataFrame:
        return with_site(rows, sites.to_frame("site"), "harmonise" in self.content["learner"])

    def risks(self, inputs: pd.DataFrame) -> Floats:
        return self.model.predict(inputs)


class Stack(Learner):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        return {**Learner.pack(*fits), "neutral": fits[0].facts["neutral"]}

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        members, passed = self._of_members(evidence), evidence.joined(self.sources, "outer")
        members = members.reindex(members.index.union(passed.index))
        rows = stack_rows(members, passed, self.content["neutral"])
        return rows.reindex(columns=[*rows, *sorted(self.columns.difference(rows))])


class Vote(Scorer):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        keys = ("members", "average", "cutoffs", "weights", "risks")
        return {key: fits[0].facts[key] for key in keys}

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        return self._of_members(evidence)

    def risks(self, inputs: pd.DataFrame) -> Floats:
        return predict_vote(StoredFit(self.content), inputs)


class Imported(Scorer):
    @staticmethod
    def pack(*fits: StoredFit) -> Content:
        return {key: fits[0].facts[key] for key in ("are_shares", "risk")}

    def inputs(self, evidence: Evidence) -> pd.DataFrame:
        return evidence.rows[self.sources[0]]

    def risks(self, inputs: pd.DataFrame) -> Floats:
        return predict_scores(StoredFit(self.content), inputs.iloc[:, 0].to_numpy(np.float64))
