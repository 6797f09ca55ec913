"""Fits and applies an ensemble of any method, and spells out its combinations."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from msiscreen.ensembles.voting import fit_vote, predict_vote
from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import StoredFit


def variants(name: str, spec: Ensemble) -> dict[str, Ensemble]:
    """The ensemble itself and, on request, each smaller set of two or more of its members."""
    found = {name: spec}
    for size in range(2, len(spec.of) if spec.combinations else 0):
        for chosen in combinations(range(len(spec.of)), size):
            of = [spec.of[position] for position in chosen]
            weights = spec.weights and [spec.weights[position] for position in chosen]
            found["+".join([name, *of])] = spec.model_copy(update={"of": of, "weights": weights})
    return found


def member_table(predictions: pd.DataFrame, patients: pd.Index) -> pd.DataFrame:
    """One row a patient and one column a model."""
    wide = predictions.pivot(index="patient", columns="model", values="probability")
    return wide.reindex(patients)


def patients_of(members: pd.DataFrame, passed: pd.DataFrame, spec: Ensemble) -> pd.Index:
    """Those with at least one member, or with columns that pass through."""
    return members.index[members[spec.of].notna().any(axis=1) | members.index.isin(passed.index)]


def fit_ensemble(
    members: pd.DataFrame,
    passed: pd.DataFrame,
    labels: "pd.Series[int]",
    spec: Ensemble,
    teams: Sequence[Sequence[str]] = (),
    seed: int = 0,
) -> StoredFit:
    """Fit to the patients in `labels`, whose members' probabilities must be out of fold."""
    if spec.method != "stack":
        return fit_vote(members, labels, spec, teams)
    from msiscreen.ensembles.stacking import fit_stack

    return fit_stack(members, passed, labels, spec, seed)


def predict_ensemble(fit: StoredFit, members: pd.DataFrame, passed: pd.DataFrame) -> Floats:
    if not fit.parts:
        return predict_vote(fit, members)
    from msiscreen.ensembles.stacking import predict_stack

    return predict_stack(fit, members, passed)
