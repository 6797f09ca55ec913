"""Synthetic patients whose bags are written straight to disk."""

import numpy as np
from sklearn.metrics import roc_auc_score

from msiscreen.networks.sampling import Subject
from msiscreen.study.bags import BagWriter


def write_patients(folder, count, draw, seed=0):
    """`draw(label, rng)` gives a patient's items, and any further fields of a `Subject`."""
    folder.mkdir(exist_ok=True)
    rng, found = np.random.default_rng(seed), {}
    for number in range(count):
        label, path = number % 2, folder / f"{seed}-{number}.h5"
        items, fields = draw(label, rng)
        with BagWriter(path) as bag:
            bag.add(items)
        found[f"{seed}-{number}"] = Subject(label, ((path, len(items)),), **fields)
    return found


def area(patients, score):
    return roc_auc_score([one.label for one in patients.values()], [*map(score, patients.values())])
