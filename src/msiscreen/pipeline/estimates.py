"""Each rule's memory, seconds and threads, and whether it takes a GPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

from msiscreen.pipeline.plan import SECONDS
from msiscreen.pipeline.workloads import Work

# Core seconds for one image of 224 pixels, a little over what Swin-T takes.
SCORING, TRAINING = 0.2, 0.6
# A job gets another thread for each such stretch of work.
SECONDS_A_THREAD = 1800
MOST_THREADS = 8


class Machine(BaseModel):
    """Where jobs run. `gpus` may be in use at once; a workstation's are named in `devices`."""

    is_cluster: bool
    cores: int
    gpus: int = 0
    devices: list[str] = []


def _one(work: Work, machine: Machine, seconds: float) -> int:
    return 1


def _folds(work: Work, machine: Machine, seconds: float) -> int:
    """On a workstation, cores that no job of this kind would use go to this one's folds."""
    specs = work.specs
    jobs = len(specs.attending if "mil" in work.wildcards else specs.learners)
    spare = machine.cores // (jobs * len(specs.plan.fits))
    return min(work.fits, math.ceil(seconds / SECONDS_A_THREAD) if machine.is_cluster else spare)


def _attending(work: Work, machine: Machine, seconds: float) -> int:
    """Folds take turns on a GPU."""
    return 1 if machine.gpus else _folds(work, machine, seconds)


def _tuning(work: Work, machine: Machine, seconds: float) -> int:
    """The result depends on the threads, so a small fit gets one, wherever it runs."""
    specs = work.specs
    if machine.gpus:  # They prepare its batches.
        return MOST_THREADS if machine.is_cluster else machine.cores // machine.gpus
    # On a workstation, fits side by side beat threads within one.
    fits = len(specs.networks) * sum(map(len, specs.plan.fits.values())) if work.model else 1
    most = MOST_THREADS if machine.is_cluster else machine.cores // fits
    return min(most, math.ceil(seconds / SECONDS_A_THREAD))


def _figures(work: Work, machine: Machine, seconds: float) -> int:
    return 1 if machine.is_cluster else 4


@dataclass(frozen=True)
class Estimate:
    """Megabytes for each process of a job, and its seconds on one core."""

    megabytes: Callable[[Work], float]
    seconds: Callable[[Work], float]
    threads: Callable[[Work, Machine, float], int] = _one
    takes_gpu: Callable[[Work], bool] = lambda work: False

    @property
    def forks(self) -> bool:
        """Whether each of its threads is a process."""
        return self.threads in (_folds, _attending, _figures)


def _always(work: Work) -> bool:
    return True


def _picks_tiles(work: Work) -> bool:
    return bool(work.settings.get("keep"))


def _preparing(work: Work) -> float:
    # Half of the tissue is taken to be tumour.
    picking = 2 * work.images * SCORING * _picks_tiles(work)
    return SECONDS[work.settings["kind"]] * sum(work.files) + picking


def _training(work: Work) -> float:
    model, bags = work.model, work.bags
    images = len(bags) * model.images_per_patient if model.images_per_patient else sum(bags)
    rounds = work.tries + (model.relabel != "none")
    return float(images * work.area * model.epochs * rounds * TRAINING)


def _tissue(work: Work) -> float:
    plan = work.specs.plan
    assert plan.tissue
    assert plan.config.tissue
    tiles = sum(len(files) for part in plan.tissue.files.values() for files in part.values())
    area = float(plan.tissue.look["size"] / 224) ** 2
    return tiles * area * (SCORING + plan.config.tissue.epochs * TRAINING)


def _tissue_threads(work: Work, machine: Machine, seconds: float) -> int:
    tissue = work.specs.plan.config.tissue
    return _tuning(work, machine, seconds) if tissue and tissue.epochs else 1


def _learning(work: Work) -> float:
    is_plain = getattr(work.model, "learner", None) in (None, "logistic")
    return work.fits * work.tries * (2 if is_plain else 60) * (1 + work.table)


TABLES = Estimate(lambda w: 1000 + w.patients * w.models / 500, lambda w: w.patients / 100)
STATISTICS = Estimate(
    lambda w: 1500 + w.patients * (0.05 + w.models / 500), lambda w: w.patients * w.models / 20
)
ROWS = Estimate(lambda w: 1500 + 6 * w.table, lambda w: w.patients / 20 + w.table)
LEARNING = Estimate(lambda w: 1500 + 12 * w.table, _learning)
# These hold a row for each image.
LISTS = Estimate(lambda w: 2000 + sum(w.bags) / 1000, lambda w: w.patients + sum(w.bags) / 1000)
NETWORK = Estimate(
    lambda w: 4000 + 2 * w.bag + sum(w.bags) / 1000,
    lambda w: w.images * SCORING,
    takes_gpu=_always,
)

ESTIMATES = {
    **dict.fromkeys(
        [
            *("write_cohort", "assign_patients", "reassign_patients", "assign_share"),
            *("index_source", "list_problems", "name_pictures", "write_case_key"),
            *("fit_imported", "score_imported", "gather_apparent", "summarise_reruns"),
            *("describe_fits", "choose_primary", "chart_flow", "chart_tissue"),
        ],
        TABLES,
    ),
    **dict.fromkeys(
        [
            *("find_duplicates", "evaluate_models", "analyse_models", "audit_models"),
            *("analyse_sensitivity", "write_report"),
        ],
        STATISTICS,
    ),
    **dict.fromkeys(
        [
            "write_features",
            "gather_features",
            "pool_embeddings",
            "score_learner",
            "score_ensemble",
        ],
        ROWS,
    ),
    **dict.fromkeys(
        ["fit_summary", "score_summary", "score_mil", "export_embeddings", "draw_heatmaps"], LISTS
    ),
    "draw_figures": Estimate(STATISTICS.megabytes, STATISTICS.seconds, _figures),
    "fetch_weights": Estimate(lambda w: 4000, lambda w: 300),
    "prepare_files": Estimate(
        lambda w: (2000 if w.settings["kind"] in ("endoscopy", "tiles") else 4000) + 2 * w.bag,
        _preparing,
        takes_gpu=_picks_tiles,
    ),
    "fit_tissue": Estimate(lambda w: 8000, _tissue, _tissue_threads, _always),
    "embed_bags": NETWORK,
    "fit_network": Estimate(
        lambda w: 3000 + 150 * w.model.batch_size * w.area + 2 * w.bag, _training, _tuning, _always
    ),
    # Out of fold, and again with the final fit.
    "score_network": Estimate(NETWORK.megabytes, lambda w: 2 * NETWORK.seconds(w), _one, _always),
    "fit_learner": Estimate(LEARNING.megabytes, _learning, _folds),
    "fit_ensemble": LEARNING,
    "fit_mil": Estimate(
        lambda w: 2500 + max(w.bags, default=0) / 10,
        lambda w: w.fits * w.model.epochs * len(w.bags) / 20,
        _attending,
        _always,
    ),
    "rescore_images": Estimate(LISTS.megabytes, lambda w: 10 * LISTS.seconds(w)),
    "explain_rows": Estimate(LEARNING.megabytes, lambda w: 300 + w.patients * (1 + w.table) / 100),
    "explain_images": Estimate(NETWORK.megabytes, lambda w: 600 + LISTS.seconds(w)),
    "pack_bundle": Estimate(lambda w: 4000 + 6 * w.table, lambda w: 30 * w.models + w.patients / 5),
}
