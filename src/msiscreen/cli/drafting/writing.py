"""Words a draft: as the annotated config, and as a summary for the terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from msiscreen.cli.drafting.columns import Columns
from msiscreen.cli.drafting.draft import Draft
from msiscreen.cli.drafting.labels import NEGATIVE, POSITIVE, UNKNOWN, UNPLACED, Label
from msiscreen.report.wording import counted
from msiscreen.study.errors import some

COMMENTS_AT = 36


def config_text(draft: Draft, template: str, folder: Path) -> str:
    """The annotated config, with the draft in place of the lines that it settles."""
    table, folder = Path(draft.table.path).absolute(), folder.absolute()
    is_inside = table.is_relative_to(folder) and ".." not in table.parts
    path = table.relative_to(folder) if is_inside else table.parent.resolve() / table.name
    sheet = [f"sheet: {_text(draft.table.sheet)}"] if draft.table.sheet else []
    replacements = {
        "patients:": [f"patients: {_text(str(path))}", *sheet],
        "id:": [_commented(f"id: {_text(draft.id)}", counted(len(draft.table.cells), "patient"))],
        "  msi:": list(_target(draft.label)),
        "  clinical:": list(_source(draft.columns)),
    }
    if draft.site:
        replacements["# site:"] = [_commented(f"site: {_text(draft.site)}", "never a feature")]
    lines = []
    for line in template.splitlines():
        lines += replacements.get(line[: line.find(":") + 1], [line])
    return "\n".join(lines) + "\n"


def summary(draft: Draft) -> Iterator[str]:
    label, columns = draft.label, draft.columns
    yield f"ID: {draft.id}, for {counted(len(draft.table.cells), 'patient')}."
    yield from [f"Site: {draft.site}."] if draft.site else []
    if not label.columns:
        yield "Label: none found. Fill in `targets`, or start again with --label COLUMN."
    else:
        yield f"Label: {some(label.columns)}."
    for meaning, values in label.values.items():
        if values:
            note = ". Give each a meaning under `targets`" if meaning == UNPLACED else ""
            yield f"  {meaning}: {_tally(values)}{note}."
    yield f"Columns: {some(list(columns.used), 15) or 'none is usable. Fill in `columns`'}."
    yield from ["Left out:"] if columns.left_out else []
    for reason in Counter(map(_kind, columns.left_out.values())):
        names = [name for name, own in columns.left_out.items() if _kind(own) == reason]
        yield f"  {reason}: {some(names, 4)}."


def _kind(reason: str) -> str:
    """Reasons that differ only in their figures share a line."""
    if reason.startswith("empty"):
        return "often empty"
    return "free text" if reason.endswith("different texts") else reason.partition(":")[0]


def _target(label: Label) -> Iterator[str]:
    yield f"  {_text(label.name)}:"
    if len(label.columns) > 1:
        yield f"    any_of: {_list(label.columns)}"
    elif label.columns:
        yield f"    column: {_text(label.columns[0])}"
    else:
        yield _commented("    column:", "fill in the column that holds the label")
    for meaning in (POSITIVE, NEGATIVE, UNKNOWN):
        if values := label.values[meaning]:
            count = counted(label.count(meaning), "cell" if label.columns[1:] else "patient")
            yield _commented(f"    {meaning}: {_list(values)}", f"confirm: {count}")
        elif meaning != UNKNOWN:
            yield _commented(f"    {meaning}: []", "fill in")
    if unplaced := label.values[UNPLACED]:
        yield f"    # List as positive, negative or unknown: {_tally(unplaced)}"
        yield "    # In a stain, `negative` means that the protein is lost: a positive case."


def _source(columns: Columns) -> Iterator[str]:
    yield from ["  clinical:", "    kind: table"]
    if columns.coded:
        yield _commented(f"    categories: {_list(columns.coded)}", "codes, such as 3 and 3C")
    yield _commented("    columns:", "confirm: keep only what is known before the test")
    for name, content in columns.used.items():
        yield _commented(f"      - {_text(name)}", content)
    for name, reason in columns.left_out.items():
        yield _commented(f"      # - {_text(name)}", reason)


def _tally(values: dict[str, int]) -> str:
    return some([f"{_text(text)} ({count})" for text, count in values.items()], 12)


def _commented(line: str, comment: str) -> str:
    return f"{line:{COMMENTS_AT - 2}}  # {comment}"


def _list(texts: Iterable[str]) -> str:
    line = yaml.safe_dump(
        list(texts), default_flow_style=True, allow_unicode=True, width=sys.maxsize
    )
    return line.strip()


def _text(text: str) -> str:
    """In quotes wherever YAML would take it for anything but this text."""
    return _list([text])[1:-1]
