"""A table of what each fit chose and noted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.report.signatures import formula_table, selection_table
from msiscreen.study.fits import best_epoch, load_fit
from msiscreen.study.outputs import write_csv


def describe_fits(paths: Sequence[Path], out: Path, formulas: Path, selection: Path) -> None:
    """`paths` are fits, or folders of one model's fits."""
    files = [
        file for path in paths for file in (sorted(path.glob("*.fit")) if path.is_dir() else [path])
    ]
    rows = []
    fits: dict[str, dict[str, Any]] = {}
    for file in files:
        facts = load_fit(file, parts=False).facts
        fits.setdefault(file.parent.name, {})[file.stem] = facts
        rows.append((file.parent.name, file.stem, _chosen(facts), " ".join(facts.get("notes", []))))
    write_csv(pd.DataFrame(rows, columns=["model", "fit", "chosen", "notes"]), out)
    write_csv(formula_table(fits), formulas)
    write_csv(selection_table(fits), selection)


def _chosen(facts: dict[str, Any]) -> str:
    chosen = dict(facts.get("chosen", {}))
    if facts.get("model", {}).get("learner") == "auto" and "learner" in facts:
        chosen = {"learner": facts["learner"], **chosen}
    chosen |= {f"after {step['step']}": step["kept"] for step in facts.get("selection", [])}
    if history := facts.get("history"):
        chosen["epoch"] = f"{best_epoch(history) + 1} of {len(history)}"
        chosen["trained with"] = facts["trained_with"]
    if len(set(facts.get("weights", []))) > 1:
        chosen |= dict(zip(facts["members"], facts["weights"], strict=True))
    return ", ".join(
        f"{key}: {value:.3g}" if isinstance(value, float) else f"{key}: {value}"
        for key, value in chosen.items()
    )
