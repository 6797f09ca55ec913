"""The job that packs a model's final fit, and all that it rests on, into a bundle."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.bundle import checks, looks, rules
from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.image_members import OnImages, Summary
from msiscreen.bundle.kinds import SCORERS
from msiscreen.bundle.manifest import (
    STUDY_SITE,
    Manifest,
    Member,
    Result,
    Rule,
    Source,
    Tissue,
)
from msiscreen.bundle.members import Learner, Scorer
from msiscreen.bundle.networks import export_network
from msiscreen.bundle.opening import Opened, save
from msiscreen.bundle.sketch import sketch_of
from msiscreen.bundle.synthetic_rows import synthetic_rows
from msiscreen.bundle.usual import describe
from msiscreen.evaluation.predictions import in_order
from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.rows import read_rows
from msiscreen.report.wording import split_title
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.config.study import RuleOut
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import load_fit
from msiscreen.study.folds import read_patients, read_predictions
from msiscreen.study.index import bags_by_patient, read_index
from msiscreen.study.outputs import read_csv
from msiscreen.study.values import fold
from msiscreen.tabular.storage import PART

Spec = Mapping[str, Any]
# How far a bundle's risk may be from the study's. XGBoost sums in float32.
AGREEMENT = 1e-5
# A network may have been scored in another precision than this job's.
ON_ANOTHER_NODE, SEEN_AGAIN = 0.01, 2
MOST_LOOKED_AT = 500


def pack_bundle(spec: Spec, out: Path) -> None:
    job = _Packing(spec)
    members = {name: job.member(name, own) for name, own in spec["members"]}
    table = job.predictions(members)
    found = rules.study_rules(table[table["split"] == "cv"], RuleOut(**spec["about"]["promise"]))
    manifest = Manifest(
        **spec["about"],
        made_with=checks.versions(),
        sources={name: job.source(name, own) for name, own in spec["sources"]},
        members=members,
        tissue=job.tissue(*spec["tissue"]) if spec["tissue"] else None,
        rules=found,
        results=list(job.results(table, found)),
    )
    save(manifest, out)
    Opened(out)


class _Packing:
    """`evidence` is of the study's patients, with the final fits' risks for the training ones."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.patients = spec, read_patients(Path(spec["patients"]))
        split = self.patients["split"]
        self.training = self.patients.index[split == "cv"]
        unnamed = split.replace(["cv", "test"], STUDY_SITE)
        self.evidence = Evidence(self.patients["site"] if spec["about"]["site"] else unnamed)
        self.evidence.rows = {name: self._rows(own) for name, own in spec["sources"]}
        self.scorers: list[Scorer] = []

    def member(self, name: str, own: Spec) -> Member:
        kind, evidence = SCORERS[own["kind"]], self.evidence
        fits = [load_fit(Path(path)) for path in own["fits"]]
        content = kind.pack(*fits)
        scorer = kind(name, own["sources"], own["members"], content)
        self.scorers.append(scorer)
        # Imported scores were not fitted here, and an ensemble was given their `cv` risks.
        evidence.risks[name] = theirs = _risks(own["apparent"] or own["scores"], name)
        probe = None
        if isinstance(scorer, OnImages):
            evidence.seen[name] = scorer.seen_in_study(Path(own["seen"] or ""), theirs, evidence)
            # skops writes other bytes each time, so a learner is known by the risks that it gives.
            files = [
                path for path, fit in zip(own["fits"], fits, strict=True) if PART not in fit.parts
            ]
            key = [name, theirs.tolist(), *(file_digest(Path(path)) for path in files)]
            probe = self._once(key, partial(self._network_probe, scorer))
        inputs = scorer.inputs(evidence)
        inputs = inputs[inputs.index.isin(self.training)].sort_index()
        if own["apparent"]:
            ours = pd.Series(scorer.risks(inputs), inputs.index)
            _require_agreement(name, ours, theirs, AGREEMENT)
        case, alone = synthetic_rows(inputs), scorer.risks_alone(evidence)
        alone = alone[alone.index.isin(self.training)]
        return Member(
            **{key: own[key] for key in ("kind", "about", "sources", "members")},
            content=content,
            case=case,
            risks=scorer.risks(case),
            probe=probe,
            sketch=sketch_of(alone) if len(alone) else None,
        )

    def source(self, name: str, own: Spec) -> Source:
        rows = self.evidence.rows[name]
        rows = rows[rows.index.isin(self.training)].dropna(how="all")
        flags = {key: own[key] for key in ("kind", "is_joined", "is_outlined") if key in own}
        if settings := own.get("settings"):
            if own["kind"] == "features":
                named = filter(None, read_index(Path(own["index"]))["extractor"])
                settings = settings | {"width": rows.shape[1], "extractor": next(named, "")}
            probe = self._once(settings, lambda: checks.source_outcome(settings))
            return Source(**flags, settings=settings, probe=probe, usual=describe(rows))
        read = {
            column
            for scorer in self.scorers
            if name in scorer.sources
            for column in (scorer.columns if isinstance(scorer, Learner) else rows.columns)
        }
        needed = [column for column in rows.columns if {column, f"{name}.{column}"} & read]
        worded = rows.columns.difference(rows.select_dtypes("number").columns, sort=False)
        return Source(
            **flags,
            columns=list(rows.columns),
            needed=needed,
            levels=[
                (column, sorted(set(map(fold, rows[column].dropna()))) if column in needed else [])
                for column in worded
            ],
            usual=describe(rows[needed]),
        )

    def tissue(self, path: str, precision: Any) -> Tissue:
        fit = load_fit(Path(path))

        def outputs() -> Floats:
            from msiscreen.networks.inference import Runner

            return checks.network_outputs(Runner.load(fit, "float32"))

        probe = self._once(file_digest(Path(path)), outputs)
        return Tissue(network=export_network(fit, "classes"), precision=precision, probe=probe)

    def predictions(self, members: Mapping[str, Member]) -> pd.DataFrame:
        """The bundled model's own, out of fold for training patients, with `site` and `sources`."""
        risks = {name: _risks(own["scores"], name) for name, own in self.spec["members"]}
        everyone = Evidence(self.evidence.sites, self.evidence.rows, risks=risks)
        table = self.patients.assign(
            site=everyone.sites,
            sources=rules.sources_used(members, everyone),
            risk=risks[list(members)[-1]],
        )
        return table.dropna(subset=["risk", "label"])

    def results(self, table: pd.DataFrame, found: list[Rule]) -> Iterator[Result]:
        metrics = read_csv(
            Path(self.spec["metrics"]), dict.fromkeys(["value", "low", "high"], "f8")
        )
        model = self.spec["members"][-1][0]
        areas = metrics[(metrics["model"] == model) & (metrics["metric"] == "auroc")]
        table = rules.judged(found, table)
        for split in in_order(table["split"]):
            # The thresholds were set on the `cv` patients, and would flatter themselves there.
            rows = table[table["split"] == split].drop(columns=["is_below"] * (split == "cv"))
            area = areas.loc[areas["split"] == split, ["value", "low", "high"]].to_numpy()[0]
            yield rules.result_of(split_title(split), rows, area)

    def _network_probe(self, scorer: OnImages) -> Floats:
        """Scoring all patients again would take as long as the study did, so a few stand in."""
        runner, index = scorer.runner(), dict(self.spec["sources"])[scorer.sources[0]]["index"]
        bags, theirs = bags_by_patient(read_index(Path(index))), self.evidence.risks[scorer.name]
        if isinstance(scorer, Summary):  # It learnt from the scores of other folds' networks.
            return scorer.probe(runner)
        chosen = theirs.index[:SEEN_AGAIN]
        rows = [scorer.see(scorer.outputs(runner, [bag for bag, _ in bags[id_]])) for id_ in chosen]
        again = replace(self.evidence, seen={scorer.name: scorer.seen_as(np.array(rows), chosen)})
        _require_agreement(scorer.name, scorer.risks_alone(again), theirs[chosen], ON_ANOTHER_NODE)
        return scorer.probe(runner)

    def _rows(self, own: Spec) -> pd.DataFrame:
        if own["kind"] == "scores":
            scores = read_predictions(Path(own["rows"])).set_index("patient")
            return scores[["score"]].set_axis([own["column"]], axis=1)
        if "rows" in own:
            return read_rows([Path(own["rows"])])
        bags = bags_by_patient(read_index(Path(own["index"])))
        chosen = [patient for patient in self.training if patient in bags]
        chosen = chosen[:: -(-len(chosen) // MOST_LOOKED_AT)]
        measures = [looks.look_of(bags[patient]) for patient in chosen]
        return pd.DataFrame(measures, chosen, looks.MEASURES).reindex(list(bags))

    def _once(self, key: Any, work: Callable[[], Floats]) -> Floats:
        """Bundles that share a part share its probe, which spares most of them importing torch."""
        entry = Cache().get(digest("probe", self.spec["code"], key), lambda _: work().tolist())
        return np.array(entry.value, np.float64)


def _require_agreement(
    name: str, ours: "pd.Series[float]", theirs: "pd.Series[float]", within: float
) -> None:
    if not (gap := (ours - theirs).abs().max(skipna=False)) <= within:
        raise StudyError(
            f"{name} cannot be bundled: its stored form is {gap:.1g} off the study's risks. "
            "Remove its unusual settings, or leave it out of `bundles` and name another `primary`."
        )


def _risks(path: str, model: str) -> "pd.Series[float]":
    rows = read_predictions(Path(path))
    return rows[rows["model"] == model].set_index("patient")["probability"]
