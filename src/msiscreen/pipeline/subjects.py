"""The training patients of a network's fit, and the cached fit that resumes after a fault."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.networks.sampling import Subject
from msiscreen.pipeline.shares import TUNES
from msiscreen.study import folds
from msiscreen.study.cache import Cache, digest
from msiscreen.study.fits import StoredFit, cached_fit
from msiscreen.study.index import Bags
from msiscreen.study.values import fold


def subjects_of(
    patients: pd.DataFrame,
    fit: str,
    bags: Mapping[str, Bags],
    groups: pd.DataFrame,
    has_parent: bool,
) -> dict[str, Subject]:
    """`groups` has the column to unlearn, or no column."""
    chosen = patients[patients[TUNES] != ""] if has_parent else patients
    labels = folds.training_labels(chosen, fit, pd.Index(list(bags)))
    folds.require_both_classes(labels, "This model")
    known = {
        str(id_): fold(str(own))
        for _, column in groups.items()
        for id_, own in column.dropna().items()
    }
    return {
        str(id_): Subject(int(label), bags[str(id_)], group=known.get(str(id_), ""))
        for id_, label in labels.items()
    }


def content_of(subjects: Mapping[str, Subject]) -> dict[str, Sequence[Any]]:
    """For a cache key. A bag's name is the digest of its content."""
    return {
        patient: (one.label, one.group, [bag.name for bag, _ in one.bags])
        for patient, one in subjects.items()
    }


def resuming_fit(key: str, fit: Callable[[Path], StoredFit], out: Path) -> None:
    """As `cached_fit`. `fit` is handed a folder that keeps its checkpoints until it is done."""

    def work() -> StoredFit:
        # Two jobs can be making the same fit, and neither may remove the other's checkpoints.
        workspace = Cache().workspace(digest(key, str(out)))
        done = fit(workspace)
        shutil.rmtree(workspace, ignore_errors=True)
        return done

    cached_fit(key, work, out)
