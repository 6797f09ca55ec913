"""Reads a config file, and words its mistakes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from msiscreen.study.config.contradictions import contradictions
from msiscreen.study.config.grid_keys import unknown_grid_keys
from msiscreen.study.config.sources import KINDS
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError
from msiscreen.study.text import read_text

DEFAULT_CONFIG = Path("config/config.yaml")
_ADVICE = (
    "Check this line and the one above: indent with spaces, close each bracket, and put text "
    "with {patient}, backslashes or a colon in single quotes."
)
_TYPES = {
    "dictionary": "keys and values, as in {key: value}",
    "list": "a list, with a dash before each entry",
    "string": "text",
    "integer": "a whole number",
    "number": "a number, as in 0.2",
    "boolean": "true or false",
}


class _TextLoader(yaml.SafeLoader):
    """Keeps `yes` and `007` as typed, since a spreadsheet holds text, and refuses repeated keys."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(None, None, problem, key.start_mark, "Keep one.")
            seen.append(key.value)
        return node


_TextLoader.yaml_implicit_resolvers = {}
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(~|null|)$"), [*"~n", ""])
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in a file. `overrides` replace its top-level keys."""
    if not path.is_file():
        raise StudyError(f"{path}: no such file. Start a study with `msiscreen init DIR`.")
    try:
        # Text copied from a web page has no-break spaces, which YAML does not count as spaces.
        data = yaml.load(read_text(path).replace("\u00a0", " "), _TextLoader)
    except yaml.reader.ReaderError:
        raise StudyError(f"{path}: it holds control characters. Save it as plain text.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = mark.line + 1 if mark else 1
        raise StudyError(f"{path}, line {line}: {error.problem}. {error.note or _ADVICE}") from None
    except (ValueError, KeyError) as error:
        raise StudyError(
            f"{path}: a value does not suit its `!!` tag ({error}). Remove the tag."
        ) from None
    if not isinstance(data, dict):
        raise StudyError(f"{path}: this is no config. Start one with `msiscreen init DIR`.")
    config = parse_config({**data, **(overrides or {})}, str(path))
    if mistakes := [f"{path}: {mistake}" for mistake in unknown_grid_keys(config)]:
        raise StudyError(*mistakes)
    return config


def parse_config(data: Mapping[str, Any], origin: str = "config") -> Config:
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        mistakes = [_in_words(found) for found in error.errors()]
    else:
        mistakes = list(contradictions(config))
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
    elif "should have at least 1 " in message:
        message = "this is empty. Fill it in."
    elif message.startswith("Input should be"):
        wanted = re.sub(r"^a valid (\w+).*", r"\1", message.split(" be ", 1)[1])
        wanted = _TYPES.get(wanted, wanted)
        given = error["input"]
        message = f"must be {wanted}" + (f", not '{given}'." if isinstance(given, str) else ".")
    return f"{place}: {message}"
