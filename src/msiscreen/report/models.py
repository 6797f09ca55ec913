"""The page's sections on the fitted models: what each is, its formula, and its explanations."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msiscreen.report.answer import method_of
from msiscreen.report.blocks import Block, Cell, Folded, Fragment, Grid, Picture, Text, abridged
from msiscreen.report.results import TargetResults
from msiscreen.study.config.study import Config
from msiscreen.study.fits import FINAL
from msiscreen.study.outputs import read_csv

MOST_TERMS = 30
MOST_ROWS = 30

Exhibit = Mapping[str, Any]


def final_fits(results: TargetResults) -> dict[Any, dict[Any, str]]:
    """What the final fit of each model `chosen`, and its `notes`."""
    return results.table("fits").query(f"fit == '{FINAL}'").set_index("model").to_dict("index")


def fitted_models(results: TargetResults, config: Config) -> Iterator[Block]:
    fits, blank = final_fits(results), {"chosen": "", "notes": ""}
    rows: list[list[Cell]] = [
        [model, method_of(config, model), ((own := fits.get(model, blank))["chosen"], own["notes"])]
        for model in results.ranked
    ]
    yield from abridged(Grid(["Model", "Method", "The final fit"], rows, strong=results.primary))
    formulas: list[Block] = []
    for model, terms in results.table("formulas").groupby("model", sort=False):
        if len(terms) <= MOST_TERMS:
            (_, intercept), *others = terms[["term", "coefficient"]].to_numpy()
            text = f"{intercept:.4g}".replace("-", "−") + "".join(
                f" {'−' if value < 0 else '+'} {abs(value):.4g} × {term}" for term, value in others
            )
            formulas.append(Text(f"{model}: logit(risk) = {text}"))
    if formulas:
        note = "In each column's units. tables/formulas.csv has all digits and clipping limits."
        yield Folded("Formulas", [*formulas, Text(note, "note")])


def read_exhibits(manifests: Sequence[Path]) -> list[Exhibit]:
    return [exhibit for path in manifests for exhibit in json.loads(path.read_bytes())]


def explanations(results: TargetResults, exhibits: Sequence[Exhibit]) -> Iterator[Block]:
    """The primary model's stand open. Those of the best others are the last to be left out."""
    for rank, model in enumerate([*results.ranked, None], 1):
        own = [one for one in exhibits if one["model"] == model]
        blocks = [block for exhibit in own for block in _shown(exhibit, rank)]
        if model in (results.primary, None):
            yield from blocks
        elif blocks:
            yield Folded(model, blocks)


def _shown(exhibit: Exhibit, rank: int) -> Iterator[Block]:
    yield Text(exhibit["title"], "heading")
    if exhibit["figure"]:
        yield Picture(Path(exhibit["figure"]), exhibit["caption"], rank)
        if exhibit["html"]:
            yield Fragment(exhibit["html"])
        return
    if exhibit["html"]:
        yield Fragment(exhibit["html"])
    elif exhibit["table"]:
        table = read_csv(Path(exhibit["table"]))
        note = f"The first {MOST_ROWS} of {len(table):,} rows." * (len(table) > MOST_ROWS)
        yield Grid(list(table.columns), table.head(MOST_ROWS).to_numpy().tolist(), note)
    yield Text(exhibit["caption"], "note")
