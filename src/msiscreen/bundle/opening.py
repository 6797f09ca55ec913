"""Opens a bundle, and readies its parts. None is used before it has passed its check."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from msiscreen import __version__
from msiscreen.bundle import checks
from msiscreen.bundle.archive import read_archive, write_archive
from msiscreen.bundle.card import card_of
from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.image_members import OnImages
from msiscreen.bundle.kinds import SCORERS
from msiscreen.bundle.manifest import Manifest, Source
from msiscreen.bundle.members import Scorer
from msiscreen.bundle.networks import restore_network, vet_blueprint
from msiscreen.bundle.sources import settings_of
from msiscreen.study.cache import Cache, digest
from msiscreen.study.errors import StudyError
from msiscreen.study.names import TILE_PICKER, resolve
from msiscreen.study.outputs import as_written

if TYPE_CHECKING:
    from msiscreen.bundle.examining import Examiner


def save(manifest: Manifest, path: Path) -> None:
    write_archive(manifest.model_dump(), card_of(manifest), path)


class Opened:
    """All that works on rows is checked at once. A source of files is checked, with its networks,
    before its first file, so that a patient with none does not wait for torch."""

    def __init__(self, path: Path) -> None:
        self.path = path
        stored, self.checksum = read_archive(path)
        with checks.refusing(path):
            self.manifest = manifest = Manifest.model_validate(stored)
            self.settings = {
                name: settings_of(own) for name, own in manifest.sources.items() if not own.is_table
            }
            if manifest.tissue:
                vet_blueprint(manifest.tissue.network)
            self.scorers: dict[str, Scorer] = {}
            for name, own in manifest.members.items():
                if own.kind not in SCORERS:
                    raise ValueError(f"it has a member of the kind {own.kind!r}")
                self.scorers[name] = SCORERS[own.kind](name, own.sources, own.members, own.content)
                self._require(name, "risks", self.scorers[name].risks(own.case), own.risks)

    def score(self, evidence: Evidence) -> "pd.Series[float]":
        """The bundled model's risk for all who can be scored. Fills in the members' risks too."""
        nobody = pd.DataFrame(index=evidence.patients[:0])
        for name in self.manifest.sources:
            evidence.rows.setdefault(name, nobody)
        for name, scorer in self.scorers.items():
            if isinstance(scorer, OnImages):
                evidence.seen.setdefault(name, nobody)
            inputs = scorer.inputs(evidence)
            risks = scorer.risks(inputs) if len(inputs) else np.zeros(0)
            # A study hands risks on in tables of nine digits.
            rounded = as_written(risks.tolist())
            evidence.risks[name] = pd.Series(rounded, inputs.index, float).dropna()
        return evidence.risks[self.manifest.model]

    def examiner(self, name: str, scratch: Path, draws: bool) -> "Examiner":
        from msiscreen.bundle.examining import Examiner

        source, settings, networks = self.manifest.sources[name], self.settings[name], []
        _require_engine(name, settings)
        with checks.refusing(self.path):
            self._require(name, source.kind, checks.source_outcome(settings, scratch), source.probe)
            for scorer in self.scorers.values():
                if isinstance(scorer, OnImages) and scorer.sources[0] == name:
                    networks.append((scorer, runner := scorer.runner()))
                    stored = self.manifest.members[scorer.name].probe
                    self._require(scorer.name, "network", scorer.probe(runner), stored)
            extras = self._tile_picker(source)
        identity = digest(self.checksum, __version__, name)
        return Examiner(settings, networks, extras, Cache(scratch), identity, draws)

    def _tile_picker(self, source: Source) -> list[Any]:
        if not (tissue := self.manifest.tissue) or not source.settings.get("keep"):
            return []
        from msiscreen.networks.inference import Runner

        fit = restore_network(tissue.network)
        found = checks.network_outputs(Runner.load(fit, "float32"))
        self._require("the tissue classifier", "network", found, tissue.probe)
        return [resolve(TILE_PICKER)(fit, source.settings["keep"], tissue.precision)]

    def _require(self, part: str, kind: str, found: np.ndarray, stored: np.ndarray | None) -> None:
        if not checks.agree(kind, found, stored):
            raise checks.changed(self.path, self.manifest, part)


def _require_engine(name: str, settings: Mapping[str, Any]) -> None:
    if settings.get("engine") != "pyradiomics":
        return
    from msiscreen.radiomics.settings import has_pyradiomics

    if not has_pyradiomics():
        raise StudyError(f"{name} was measured with PyRadiomics. Install pyradiomics==3.0.1.")
