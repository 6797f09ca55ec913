"""Every choice among named things, as `module:function`, so that naming one imports nothing."""

from importlib import import_module
from typing import Any

# The column of a learner's rows that names the site, for ComBat. It is never a feature.
SITE = "(site)"

LEARNERS = {
    "logistic": "tabular.learners:logistic",
    "svm": "tabular.learners:svm",
    "random_forest": "tabular.learners:random_forest",
    "gradient_boosting": "tabular.learners:gradient_boosting",
    "mlp": "tabular.learners:mlp",
    "adaboost": "tabular.learners:adaboost",
    "xgboost": "tabular.boosters:xgboost",
    "lightgbm": "tabular.boosters:lightgbm",
    "catboost": "tabular.boosters:catboost",
    "naive_bayes": "tabular.bayes:naive_bayes",
    "blend": "tabular.blend:blend",
}

SELECTORS = {
    "icc": "tabular.selection.icc:IccFilter",
    "variance": "tabular.selection.variance:VarianceFilter",
    "correlation": "tabular.selection.correlation:CorrelationFilter",
    "mann_whitney": "tabular.selection.mann_whitney:MannWhitneyFilter",
    "mrmr": "tabular.selection.mrmr:Mrmr",
    "lasso": "tabular.selection.lasso:LassoSelector",
    "stepwise": "tabular.selection.stepwise:StepwiseSelector",
}

LOSSES = {
    "bce": "networks.losses:bce",
    "focal": "networks.losses:focal",
    "tversky": "networks.losses:tversky",
    "focal_tversky": "networks.losses:focal_tversky",
    "soft_fbeta": "networks.losses:soft_fbeta",
    "soft_precision_recall": "networks.losses:soft_precision_recall",
}

OPTIMIZERS = {
    "adam": "networks.optimizers:adam",
    "adamw": "networks.optimizers:adamw",
    "sgd": "networks.optimizers:sgd",
}

POOLINGS = {
    "mean": "networks.pooling:mean",
    "median": "networks.pooling:median",
    "majority": "networks.pooling:majority",
    "top_k": "networks.pooling:top_k",
}

# What turns one patient's raw files into bags or rows, by the kind of source.
PREPARERS = {
    "endoscopy": "endoscopy.frames:prepare_frames",
    "tiles": "slides.ready_cut:prepare_tiles",
    "slides": "slides.preparing:prepare_slides",
    "radiomics": "radiomics.preparing:prepare_scans",
    "features": "features.reading:prepare_features",
}

TILE_PICKER = "networks.tissue:TilePicker"

# For kinds whose items can span several files: what lists those files.
COMPANIONS = {"slides": "slides.companions:files_of", "radiomics": "radiomics.files:files_of"}


def resolve(entry: str) -> Any:
    """Import what an entry of these tables names."""
    module, name = entry.split(":")
    return getattr(import_module(f"msiscreen.{module}"), name)
