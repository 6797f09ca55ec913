"""Reads a config file, and words its mistakes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from msiscreen.study.config.sources import KINDS
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError
from msiscreen.study.text import read_text

DEFAULT_CONFIG = Path("config/config.yaml")


class _TextLoader(yaml.SafeLoader):
    """Keeps `yes` and `007` as typed, since a spreadsheet holds text, and refuses repeated keys."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.append(key.value)
        return node


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(~|null|)$"), [*"~n", ""])
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in a file. `overrides` replace its top-level keys."""
    if not path.is_file():
        raise StudyError(f"{path}: no such file. Start a study with `msiscreen init DIR`.")
    try:
        data = yaml.load(read_text(path), _TextLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise StudyError(
            f"{path}, line {mark.line + 1 if mark else 1}: {getattr(error, 'problem', error)}. "
            "Indent with spaces, and put paths with {patient} or backslashes in single quotes."
        ) from None
    if not isinstance(data, dict):
        raise StudyError(f"{path}: this is no config. Start one with `msiscreen init DIR`.")
    return parse_config({**data, **(overrides or {})}, str(path))


def parse_config(data: Mapping[str, Any], origin: str = "config") -> Config:
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        mistakes = [_in_words(found) for found in error.errors()]
    else:
        mistakes = list(config.contradictions())
    if mistakes:
        raise StudyError(*(f"{origin}: {mistake}" for mistake in dict.fromkeys(mistakes)))
    return config


def _in_words(error: ErrorDetails) -> str:
    parts = [str(part) for part in error["loc"]]
    if parts[:1] == ["sources"] and parts[2:3] and parts[2] in KINDS:
        del parts[2]
    place = ".".join(part for part in parts if not part.startswith(("<", "[")))
    message = error["msg"].removeprefix("Value error, ")
    if message == "Field required":
        message = "this key is missing. Add it."
    elif message.startswith("Input should be"):
        wanted = re.sub(r"a valid (dictionary|string).*", r"\1", message.split(" be ", 1)[1])
        wanted = {"dictionary": "keys and values, as in {key: value}", "string": "text"}.get(
            wanted, wanted.split(", unable")[0]
        )
        given = error["input"]
        message = f"must be {wanted}" + (f", not '{given}'." if isinstance(given, str) else ".")
    return f"{place}: {message}"
