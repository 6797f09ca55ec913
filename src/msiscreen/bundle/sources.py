"""A bundle's sources of raw files: their settings, held to what a config allows, and files."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from msiscreen.bundle.manifest import Source
from msiscreen.study.config import sources
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.files import find_files
from msiscreen.study.items import SourceFiles

# Settings that `pipeline.settings` resolves into something that a config could not say.
RESOLVED = ("parameters", "stain_reference", "keep", "max_tiles", "width", "extractor")
FINEST_MM = 0.02
# For the radiomics settings that multiply work or memory.
LARGEST = {"level": 10, "start_level": 10, "padDistance": 100, "binCount": 10_000, "sigma": 100}
LARGEST |= {"distances": 100, "lbp2DSamples": 64, "lbp3DLevels": 10, "lbp3DIcosphereSubdivision": 5}
MOST_LISTED = 30


def _configured(settings: Mapping[str, Any], places: Mapping[str, str]) -> FileSource:
    given = {key: value for key, value in settings.items() if key not in RESOLVED}
    # The parameters stand in for the file that they were read from.
    given |= {"params": "resolved"} if "parameters" in settings else {}
    source = TypeAdapter[Any](sources.Source).validate_python({**given, **places})
    if not isinstance(source, FileSource):
        raise ValueError("a table has settings")
    return source


def settings_of(source: Source) -> dict[str, Any]:
    """Vetted, and with the default for any setting that is newer than the bundle."""
    stored = source.settings
    settings = _configured(stored, {"manifest": "given later"}).settings()
    settings |= {key: stored[key] for key in RESOLVED if key in settings or key in stored}
    settings.pop("params", None)
    if settings["kind"] != source.kind:
        raise ValueError("a source is of two kinds")
    if source.kind == "radiomics":
        settings["parameters"] = _vetted_parameters(settings["parameters"])
    for values in (settings.get("stain_reference") or {}).values():
        if np.array(values, float).size > 6:
            raise ValueError("the stain reference is no set of colours")
    return settings


def _vetted_parameters(text: str) -> str:
    from msiscreen.radiomics.feature_names import image_options
    from msiscreen.radiomics.parameter_file import complete_parameters

    parameters = complete_parameters(json.loads(text), "its radiomics settings")
    for options in [parameters["setting"], *image_options(parameters).values()]:
        for key, largest in LARGEST.items():
            values = np.ravel(options[key] or 0)
            if len(values) > MOST_LISTED or values.max() > largest:
                raise ValueError(f"the radiomics setting {key} is too large")
        if any(0 < mm < FINEST_MM for mm in options["resampledPixelSpacing"] or []):
            raise ValueError("the radiomics spacing is too fine")
    return json.dumps(parameters)


def keys_of(source: Source) -> list[str]:
    """The config's keys for its patterns. The first is the one that `SOURCE=` stands for."""
    roles = _configured(source.settings, {"manifest": "given later"}).roles
    return [key for key in roles.values() if not key.startswith("second_")]


def files_of(
    name: str, source: Source, places: Mapping[str, str], patients: list[str], id_column: str
) -> SourceFiles:
    """`places` has patterns by key, and under "" the main pattern or a manifest."""
    keys, given = keys_of(source), dict(places)
    if main := given.pop("", None):
        given[keys[0] if "{patient}" in main else "manifest"] = main
    for key in given.keys() - {*keys, "manifest"}:
        raise StudyError(f"--files {name}.{key}: there is no such part. {suggest(key, keys)}")
    if "manifest" in given and "*" in given["manifest"]:
        raise StudyError(f"--files {name}: write {{patient}} where the ID stands in the path.")
    if "mask" in keys and given.keys() == {"image"}:
        raise StudyError(f"--files {name}: a scan needs its mask. Add --files {name}.mask=PATTERN.")
    try:
        found = find_files(name, _configured(source.settings, given), patients, id_column)
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise StudyError(f"--files {name}: {reason.removeprefix('Value error, ')}") from None
    except StudyError as error:
        own = f"sources.{name}"
        texts = (
            text.replace(f"{own}.files", own).replace(own, f"--files {name}") for text in error.args
        )
        raise StudyError(
            *(text.replace("study's folder", "current folder") for text in texts)
        ) from None
    for item in (item for items in found.items.values() for item in items):
        for role in [role for role in item if role.startswith("second_")]:
            del item[role]
    return found
