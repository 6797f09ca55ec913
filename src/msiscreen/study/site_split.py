"""Places whole sites in the test set and the folds, so that each is scored as a new hospital."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.study.errors import StudyError, some
from msiscreen.study.split_file import Place

TEST: Place = ("test", "")
UNDECIDED: Place = ("cv", "")


def place_sites(
    path: Path,
    patients: pd.DataFrame,
    places: Mapping[str, Place],
    share: float,
    folds: Sequence[int],
    orders: Sequence[Sequence[str]],
) -> dict[str, Place]:
    """The places of the patients who have none. A new patient of a known site joins that site.

    `patients` has `label` and `site`, and `orders` are seeded orders of the sites.
    """
    if len(siteless := patients.index[patients["site"] == ""]):
        raise StudyError(
            f"split.by: the site is empty for {some(list(siteless))}. Fill it in, or exclude them."
        )
    sites = {str(id_): site for id_, site in patients["site"].items()}
    homes = _homes(path, sites, places)
    counts = pd.crosstab(patients["site"], patients["label"], normalize="columns")
    # Each site's share of all negative and of all positive patients.
    loads = dict(zip(counts.index, counts.to_numpy(), strict=True))
    if len(loads) < 2 + bool(share):
        raise StudyError(
            f"split.by: cross-validation by site needs two sites, and a test set a third, but "
            f"there is only {some(sorted(loads))}. Set `split: {{test: 0}}` or `by: patient`."
        )

    def load(place: Place, among: Mapping[str, Place]) -> np.ndarray:
        return sum((loads[site] for site in sorted(among) if among[site] == place), np.zeros(1))

    def miss(among: Mapping[str, Place]) -> float:
        return float(np.abs(load(TEST, among) - share).mean())

    def with_test(order: Sequence[str]) -> dict[str, Place]:
        found = dict(homes)
        for site in order:
            if site in found or site in listed:
                continue
            tests = sum(place == TEST for place in found.values())
            if tests < len(loads) - 2:
                tried = {**found, site: TEST}
                found = tried if not tests or miss(tried) < miss(found) else found
        return found

    listed = {sites[id_] for id_ in places if id_ in sites}
    homes = min(map(with_test, orders), key=miss) if share else homes
    options = [("cv", str(number)) for number in folds]
    for site in sorted(orders[0], key=lambda site: -loads[site].sum()):
        if site not in homes:
            homes[site] = min(options, key=lambda place: load(place, homes).sum())
    return {
        id_: homes[site] for id_, site in sites.items() if places.get(id_, UNDECIDED) == UNDECIDED
    }


def _homes(path: Path, sites: Mapping[str, str], places: Mapping[str, Place]) -> dict[str, Place]:
    first: dict[str, str] = {}
    for patient, site in sites.items():
        if places.get(patient, UNDECIDED) != UNDECIDED:
            other = first.setdefault(site, patient)
            if places[other] != places[patient]:
                raise StudyError(
                    f"{path}: {other} and {patient} are both from {site}, but lie in different "
                    "parts of a split by site. Correct the site, or exclude the patient."
                )
    return {site: places[patient] for site, patient in first.items()}
