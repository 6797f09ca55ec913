"""Resolves each source's settings into all that preparing its files needs, with no path in it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msiscreen.study.class_folders import list_classes, match_classes
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.config.histology import EVERY, HistologySource, Tissue
from msiscreen.study.config.radiomics import RadiomicsSource
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError, UnusableFile
from msiscreen.study.fits import load_fit

Settings = dict[str, Any]
# What a tissue classifier and the tiles that it is shown must agree on.
LOOK = ("size", "stain", "stain_reference")


@dataclass(frozen=True)
class TissueData:
    """`files` has each class's images under `classes` and `validation`, if it is to be trained."""

    classes: list[str]
    look: Settings
    files: dict[str, dict[str, list[str]]]


def resolve_settings(name: str, source: FileSource) -> Settings:
    settings = source.settings()
    if isinstance(source, RadiomicsSource):
        from msiscreen.radiomics.settings import resolve_settings as resolve_parameters

        file = settings.pop("params")
        parameters = resolve_parameters(
            settings["modality"], file and Path(file), settings["engine"]
        )
        if not source.region:
            settings["label"] = source.label or parameters["setting"]["label"]
        # As text, because the order of its keys is the order of the columns.
        settings["parameters"] = json.dumps(parameters)
    if isinstance(source, HistologySource):
        settings["stain_reference"] = _stain_reference(name, source)
        settings["max_tiles"] = None if source.max_tiles == EVERY else source.max_tiles
        if source.keep_others and not source.is_classified:
            raise StudyError(
                f"sources.{name}.keep_others: name the classes to leave out in `keep`."
            )
        settings["keep"] = source.keep if source.is_classified else []
    return settings


def _stain_reference(name: str, source: HistologySource) -> Settings | None:
    if source.stain == "none":
        return None
    from msiscreen.slides import stain

    if not source.stain_reference:
        return stain.default_reference(source.stain)
    from msiscreen.study.images import read_image

    key, file = f"sources.{name}.stain_reference", Path(source.stain_reference)
    if not file.is_file():
        raise StudyError(f"{key}: there is no file {file}. Correct the path.")
    try:
        return stain.fit_reference(source.stain, read_image(file, 1024))
    except UnusableFile as fault:
        raise StudyError(f"{key}: {file}: {fault.problem} {fault.remedy}") from None


def resolve_tissue(config: Config, settings: dict[str, Settings]) -> TissueData | None:
    """Also puts the classifier's own names of classes into the sources' `settings`."""
    histology = [name for name, own in settings.items() if "keep" in own]
    users = [name for name in histology if settings[name]["keep"]]
    heirs = [name for name, model in config.models.items() if getattr(model, "from_tissue", False)]
    if config.tissue is None:
        for key in [
            *(f"sources.{n}.keep" for n in users),
            *(f"models.{n}.from_tissue" for n in heirs),
        ]:
            raise StudyError(f"{key} needs a tissue classifier. Add `tissue: {{classes: FOLDER}}`.")
        return None
    if not histology:
        raise StudyError(
            "tissue: the study has no source of slides or tiles. Add one, or remove it."
        )
    users += [source for name in heirs for source in config.models[name].source]
    look = {key: settings[(users or histology)[0]].get(key) for key in LOOK}
    data = _tissue_data(config.tissue, look)
    for name in dict.fromkeys(users):
        for key in (key for key in LOOK if settings[name].get(key) != data.look[key]):
            wanted = "the same" if key == "stain_reference" else f"`{key}: {data.look[key]}` as"
            raise StudyError(
                f"sources.{name}.{key}: the tissue classifier needs {wanted} it was trained with."
            )
        own = settings[name]
        own["keep"] = match_classes(own.get("keep", []), data.classes, f"sources.{name}.keep")
        if own.get("keep_others") and own["keep"]:
            own["keep"] = [one for one in data.classes if one not in own["keep"]]
            if not own["keep"]:
                raise StudyError(f"sources.{name}.keep_others: no class is left. Keep fewer.")
    for name in heirs:
        model = config.models[name]
        if (getattr(model, "network", None) or getattr(model, "encoder", None)) != data.look[
            "network"
        ]:
            raise StudyError(
                f"models.{name}: `from_tissue` needs its network, {data.look['network']}."
            )
    return data


def _tissue_data(tissue: Tissue, look: Settings) -> TissueData:
    if tissue.model:
        if not Path(tissue.model).is_file():
            raise StudyError(f"tissue.model: there is no file {tissue.model}. Correct the path.")
        facts = load_fit(Path(tissue.model), parts=False).facts
        if "classes" not in facts:
            raise StudyError(
                f"tissue.model: {tissue.model} is no tissue classifier. Name a classifier.fit."
            )
        return TissueData(facts["classes"], facts["look"], {})
    folders = {"classes": tissue.classes, "validation": tissue.validation}
    files = {
        key: list_classes(folder, f"tissue.{key}") for key, folder in folders.items() if folder
    }
    classes = list(files["classes"])
    for name in files.get("validation", {}).keys() - set(classes):
        raise StudyError(
            f"tissue.validation: the class {name} is not in {tissue.classes}. Remove it."
        )
    return TissueData(classes, {**look, "network": tissue.network}, files)
