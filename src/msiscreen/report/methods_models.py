"""The methods text on sources and models, from the settings that their jobs were given."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from msiscreen.report.answer import method_of
from msiscreen.report.wording import counted, listed, percent
from msiscreen.study.characteristics import MOST_DESCRIBED
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.models import Ensemble, Learning, SummaryModel
from msiscreen.study.config.networks import Backbone, EncoderModel, MilModel, NetworkModel
from msiscreen.study.config.study import Config

Settings = Mapping[str, Any]
IMPUTATIONS = {
    "mice": "by chained equations",
    "median": "with the median",
    "auto": "by chained equations (with the median, beyond 150 columns)",
}
BLEND = (
    "The blend is the mean score of six untuned learners on the columns' ranks: two ridge "
    "regressions and a LASSO, all logistic, an RBF SVM, extremely randomised trees and boosted "
    "stumps."
)
BALANCING = {"weights": "class weights", "smote": "SMOTE"}


def describe_table(name: str, columns: list[str]) -> str:
    named = f": {listed(columns)}" if len(columns) <= MOST_DESCRIBED else ""
    return f"The source {name} held {counted(len(columns), 'column')}{named}."


def describe_images(name: str, settings: Settings) -> str:
    if settings["kind"] == "features":
        return f"The source {name} held embeddings that were made elsewhere."
    steps = []
    if settings["kind"] == "endoscopy":
        steps += ["cropped to the field of view"] * settings["crop"]
        steps.append(f"screened for quality ({_spelt(settings['quality'])})")
    if settings["kind"] == "slides":
        steps.append(f"cut into tiles of {settings['microns']:g} µm")
    if views := [f"{times * settings['microns']:g}" for times in settings.get("context", [])]:
        steps.append(f"given views of {listed(views)} µm around each")
    if settings.get("keep"):
        steps.append(f"kept where the tissue classifier called {listed(settings['keep'])}")
    if settings.get("max_tiles"):
        steps.append(f"sampled to at most {settings['max_tiles']} tiles a patient")
    if (stain := settings.get("model_stain") or settings.get("stain", "none")) != "none":
        steps.append(f"stain-normalised by {stain.capitalize()}'s method")
    steps.append(f"resized to {settings['size']} pixels")
    what = {"endoscopy": "Colonoscopy frames"}.get(settings["kind"], f"H&E {settings['kind']}")
    return f"{what} ({name}) were {listed(steps)}."


def describe_scans(name: str, settings: Settings, features: int) -> str:
    parameters = json.loads(settings["parameters"])
    own = parameters["setting"]
    spacing, bins = own.get("resampledPixelSpacing"), own.get("binCount")
    steps = [
        "normalised" if own.get("normalize") else "not normalised",
        f"resampled to {' × '.join(f'{one:g}' for one in spacing)} mm ({own['interpolator']})"
        if spacing
        else "not resampled",
        f"discretised to {bins} bins" if bins else f"discretised at a width of {own['binWidth']:g}",
    ]
    return (
        f"{settings['modality'].upper()} scans ({name}) were {listed(steps)}. From the image types "
        f"{listed(parameters['imageType'])}, {counted(features, 'feature')} of the classes "
        f"{listed(parameters['featureClass'])} were computed as PyRadiomics defines them "
        f"[@pyradiomics], by the {settings['engine']} engine."
    )


def describe_model(config: Config, name: str, chosen: Mapping[str, str]) -> str:
    """`chosen` has what the final fit chose, by target."""
    model = config.ensembles.get(name) or config.models[name]
    sentences = [f"{name}: {method_of(config, name)}."]
    if isinstance(model, ImportedModel):
        sentences.append("A logistic map gave risks; AUROC and AUPRC are those of the raw scores.")
    elif isinstance(model, NetworkModel):
        sentences += [*_descent(model), *_training(model)]
    elif isinstance(model, MilModel):
        sentences += [*_attending(model), *_descent(model)]
    elif isinstance(model, Ensemble) and model.method != "stack":
        sentences.append("The vote among the members that scored a patient was mapped to a risk.")
    else:
        sentences += _learning(model)
    sentences += [f"The final fit for {target} had {own}." for target, own in chosen.items() if own]
    is_blend = any("learner: blend" in own for own in chosen.values())
    return " ".join(sentences + [BLEND] * (is_blend or getattr(model, "learner", "") == "blend"))


def describe_balance(config: Config) -> str:
    models: dict[str, Any] = {**config.models, **config.ensembles}
    used = [
        f"{name} ({BALANCING[own.imbalance]})"
        for name, own in models.items()
        if getattr(own, "imbalance", "none") != "none"
    ]
    if not used:
        return "Classes were neither resampled nor given weights."
    return (
        f"Class imbalance was corrected within the training patients of {listed(used)}, and the "
        "output was calibrated back to a risk on patients held out inside the fit."
    )


def _start(model: Backbone) -> str:
    if model.from_tissue or model.weights:
        return "the tissue classifier" if model.from_tissue else "supplied weights"
    return "published weights" if model.pretrained else "seeded random weights"


def _descent(model: NetworkModel | MilModel) -> Iterator[str]:
    names = {
        "optimizer",
        "learning_rate",
        "schedule",
        "weight_decay",
        "batch_size",
        "loss",
        "freeze",
    }
    fixed = model.model_dump(include=names - getattr(model, "search", {}).keys())
    yield (
        f"It was trained for at most {model.epochs} epochs ({_spelt(fixed)}), with early stopping "
        f"and calibration on {percent(model.inner_share)} of the training patients."
    )
    if model.unlearn:
        yield (
            f"Patients were weighted so that {model.unlearn} said nothing of the label, and a "
            "linear head that predicted it sent its gradient back reversed, at a weight rising to "
            f"{model.unlearn_weight:g}."
        )


def _attending(model: MilModel) -> Iterator[str]:
    if model.encoder:
        yield f"The encoder had {_start(model)}."
    layers = ", two layers of self-attention" * (model.learner == "transformer")
    yield (
        f"Embeddings passed through a layer of {model.width} units{layers} and gated attention "
        f"pooling. Each step drew at most {model.images_per_patient} of a patient's embeddings."
    )
    if model.pretrain:
        yield (
            f"It first learnt to predict the training patients' values in {model.pretrain}, and "
            "only its last layer then learnt the label."
        )


def _training(model: NetworkModel) -> Iterator[str]:
    yield f"It started from {_start(model)}."
    if model.passed:
        yield f"The columns of {listed(model.passed)} joined its last layer through a hidden one."
    if model.relabel != "none":
        yield (
            f"In a second round, positive patients' images had {model.relabel} labels from the "
            "first round's scores."
        )
    if model.search:
        yield f"The same patients chose among {_spelt(model.search)}."
    if model.augment != "none":
        whose = "All" if model.augment == "both" else "Positive patients'"
        yield f"{whose} images were augmented ({listed(model.augmentations)})."
    yield f"Image scores were pooled to the patient by {model.pooling.replace('_', ' ')}."


def _learning(model: Learning) -> Iterator[str]:
    if isinstance(model, EncoderModel):
        yield f"The encoder had {_start(model)}, and embeddings were averaged for each patient."
    if isinstance(model, SummaryModel):
        weights = ", weighted by TF-IDF" * (model.summary == "words")
        yield f"Out-of-fold image scores were counted in {model.bins} equal bins{weights}."
    if model.combat:
        yield "Continuous columns were harmonised between sites by ComBat."
    clipped = f", clipped {model.clip:g} IQR beyond the quartiles" * bool(model.clip)
    yield (
        f"Columns missing for over {percent(model.max_missing)} were dropped; the rest were "
        f"one-hot coded{clipped}, imputed {IMPUTATIONS[model.impute]} and standardised."
    )
    if steps := [
        own.step + f" ({_spelt(own.settings)})" * bool(own.settings) for own in model.select
    ]:
        yield f"Features were selected by {', then '.join(steps)}."
    grid = f"among {_spelt(model.grid)}" if model.grid else "from the learner's default grid"
    yield f"Any tuning chose {grid}, in up to {model.inner_folds} inner folds."


def _spelt(settings: Settings) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in settings.items())
