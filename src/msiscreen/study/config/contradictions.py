"""The checks that span the parts of a config."""

from collections.abc import Iterator

from msiscreen.study.config.file_sources import ImageSource
from msiscreen.study.config.histology import EVERY
from msiscreen.study.config.models import LearnerModel, Model, NetworkModel, SummaryModel
from msiscreen.study.config.study import COHORT_COLUMNS, Config
from msiscreen.study.errors import suggest

SPLITS = ("cv", "test", "unlabelled")
RESULT_FOLDERS = ("embeddings", "features", "pictures", "sources", "tissue", "weights")


def contradictions(config: Config) -> Iterator[str]:
    """Names that clash, or that refer to nothing."""
    yield from _clashes(config)
    for name, model in config.models.items():
        yield from _unsuitable_inputs(config, f"models.{name}", model)
    defined = list(config.models)
    for name, ensemble in config.ensembles.items():
        for member in ensemble.of:
            if member not in defined:
                yield (
                    f"ensembles.{name}.of: '{member}' is no model or earlier ensemble. "
                    + suggest(member, defined)
                )
        for source in ensemble.passed:
            yield from _unsuitable(config, f"ensembles.{name}.with", source, "rows")
        defined.append(name)
    if config.primary and config.primary not in defined:
        yield f"primary: '{config.primary}' is no model. {suggest(config.primary, defined)}"
    for name in sorted(set(config.bundles) - {*defined, EVERY}):
        yield f"bundles: '{name}' is no model. {suggest(name, defined)}"
    if config.split.by == "site" and not config.site:
        yield "split.by: name the column of hospitals as `site`."
    if config.split.by == "site" and config.repeated_cv:
        yield "repeated_cv: its new folds would not keep sites whole. Remove it, or `split.by`."
    if (baseline := config.report.baseline) and baseline not in defined:
        yield f"report.baseline: '{baseline}' is no model. {suggest(baseline, defined)}"
    yield from config.explain.contradictions(config.models, config.ensembles)
    for key, rerun in config.reruns.items():
        for name in set(rerun.models).difference(defined):
            yield f"{key}.models: '{name}' is no model. {suggest(name, defined)}"
    yield from _unsuitable_analyses(config, defined)
    for name, model in config.models.items():
        if getattr(model, "combat", False) and not config.site:
            yield f"models.{name}.combat: name the column of hospitals or scanners as `site`."


def _clashes(config: Config) -> Iterator[str]:
    for part, names, taken in (
        ("targets", [*config.targets], [*COHORT_COLUMNS, *RESULT_FOLDERS]),
        ("external", [*config.external], [*SPLITS, "apparent", "all"]),
        ("sources", [*config.sources], []),
        ("models and ensembles", config.names, []),
    ):
        for name in names:
            if name.casefold() in taken:
                yield f"{part}: the name '{name}' is already in use. Choose another."
            taken.append(name.casefold())


def _unsuitable_inputs(config: Config, place: str, model: Model) -> Iterator[str]:
    if isinstance(model, SummaryModel):
        networks = [name for name, own in config.models.items() if isinstance(own, NetworkModel)]
        if model.image_scores not in networks:
            hint = suggest(model.image_scores, networks)
            yield f"{place}.image_scores: '{model.image_scores}' is no `network` model. {hint}"
        return
    sees_images = getattr(model, "network", None) or getattr(model, "encoder", None)
    shapes = ["rows", "embeddings"] if isinstance(model, LearnerModel) else ["embeddings"]
    for source in model.source:
        yield from _unsuitable(
            config, f"{place}.source", source, *(["images"] if sees_images else shapes)
        )
    for source in getattr(model, "passed", []):
        yield from _unsuitable(config, f"{place}.with", source, "rows")
    if table := getattr(model, "pretrain", None):
        yield from _unsuitable(config, f"{place}.pretrain", table, "rows")


def _unsuitable(config: Config, place: str, name: str, *shapes: str) -> Iterator[str]:
    if not (source := config.sources.get(name)):
        yield f"{place}: '{name}' is no source. {suggest(name, config.sources)}"
    elif isinstance(source, ImageSource):
        if "images" not in shapes:
            yield f"{place}: '{name}' holds images, so it needs a `network` or an `encoder`."
    elif "images" in shapes:
        yield f"{place}: '{name}' holds no images. Use `learner` alone on it."
    elif (shape := "embeddings" if source.kind == "features" else "rows") not in shapes:
        yield f"{place}: '{name}' holds {shape}, and this needs {shapes[0]}. Name another."


def _unsuitable_analyses(config: Config, defined: list[str]) -> Iterator[str]:
    for name in sorted(set(config.sensitivity.models) - set(defined)):
        yield f"sensitivity.models: '{name}' is no model. {suggest(name, defined)}"
    if config.sensitivity.tissue and not config.tissue:
        yield "sensitivity.tissue needs a tissue classifier. Add `tissue: {classes: FOLDER}`."
    models = [config.models[name] for name in config.analysed if name in config.models]
    kinds = {
        config.sources[own].kind for one in models for own in one.source if own in config.sources
    }
    for key, needs, is_there in (
        ("pooling", "a fine-tuned `network`", any(isinstance(m, NetworkModel) for m in models)),
        ("tiles", "a model on images or features", kinds - {"table", "radiomics"}),
        ("biopsy", "a model on slides or features", kinds & {"slides", "features"}),
        ("stain", "a model on slides or tiles", config.twins),
        ("tissue", "a model on slides or tiles", config.twins),
    ):
        if getattr(config.sensitivity, key) and not is_there:
            yield f"sensitivity.{key} needs {needs} among its `models`. Add one, or remove it."
    if config.transfer:
        if (cohort := config.transfer.cohort) not in config.external:
            hint = suggest(cohort, config.external)
            yield f"transfer.cohort: '{cohort}' is no external cohort. {hint}"
        for name in sorted(set(config.transfer.models) - set(config.transferable)):
            hint = suggest(name, config.transferable)
            yield f"transfer.models: '{name}' is no model that can be tuned. {hint}"
