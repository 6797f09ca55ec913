"""A study's learners through msiscreen's library, with the folds side by side."""

import multiprocessing
import os
from functools import partial

import pandas as pd

from msiscreen.study.config.models import LearnerModel
from msiscreen.tabular.fitting import fit_rows


def fold_risks(rows, labels, models, held_out):
    fits = {name: fit_rows(rows, labels[~held_out], model, 0) for name, model in models.items()}
    return pd.DataFrame({name: fit.predict(rows) for name, fit in fits.items()}, rows.index)[
        held_out
    ]


def out_of_fold(config, split):
    rows = pd.read_csv(config["patients"], index_col="ID", float_precision="round_trip")
    labels, folds = rows.pop("Target"), pd.read_csv(split, index_col="patient")["fold"]
    models = {name: LearnerModel.model_validate(own) for name, own in config["models"].items()}
    held_out = [folds.loc[rows.index] == name for name in [*folds.unique(), "final"]]
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        found = pool.map(partial(fold_risks, rows, labels, models), held_out, chunksize=1)
    return pd.concat(found).sort_index()
