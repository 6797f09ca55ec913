import copy

import pytest

from msiscreen.study.config.file import parse_config
from msiscreen.study.errors import StudyError

CONFIG = {
    "patients": "t.csv",
    "targets": {"msi": {"column": "msi", "positive": ["1"], "negative": ["0"]}},
    "exclude": [{"reason": "Young", "where": {"age": {"not": {"from": "18"}}}}],
    "external": {"lyon": {"patients": "u.csv"}},
    "split": {"test": "0.2"},
    "sources": {
        "clinical": {"kind": "table", "columns": ["age"]},
        "frames": {"kind": "endoscopy", "files": "{patient}/*", "quality": {"max_glare": "1"}},
    },
    "models": {
        "lr": {"source": "clinical", "learner": "logistic"},
        "net": {"source": "frames", "network": "resnet18", "search": {"epochs": ["1"]}},
        "frozen": {"source": "frames", "encoder": "resnet18"},
    },
    "ensembles": {"stack": {"method": "stack", "of": ["lr"], "with": "clinical"}},
}
NAMED_BY_THE_USER = ("targets", "external", "sources", "models", "ensembles", "where")


def places(node, path=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*path, key)
        if not isinstance(value, str):
            yield from places(value, (*path, key))


def edited(path):
    """A copy of the config, and the part of it that holds the end of the path."""
    parent = config = copy.deepcopy(CONFIG)
    for key in path[:-1]:
        parent = parent[key]
    return config, parent


def test_any_misspelt_key_gives_one_message_that_names_the_right_one(refusal):
    for path in places(CONFIG):
        if isinstance(key := path[-1], str) and ("", *path)[-2] not in NAMED_BY_THE_USER:
            config, parent = edited(path)
            parent[key + "x"] = parent.pop(key)
            message = refusal(parse_config, config)
            assert f"'{key}'" in message or f"`{key}`" in message


@pytest.mark.parametrize(
    "value", [None, "x", "", [], [["x"]], [None], {}, {"x": None}, {None: "x"}]
)
def test_a_value_of_any_type_in_any_place_gives_no_traceback(value):
    messages = []
    for path in places(CONFIG):
        config, parent = edited(path)
        parent[path[-1]] = value
        try:
            parse_config(config)
        except StudyError as error:
            messages += error.args
    assert messages
    assert [text for text in messages if "should" in text or "instance" in text] == []
