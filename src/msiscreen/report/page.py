"""Writes the report: one offline page that names no patient and no file."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from PIL import Image

from msiscreen import __version__
from msiscreen.evaluation.metrics import in_order
from msiscreen.evaluation.thresholds import best_promise, positives_needed
from msiscreen.report.wording import split_title, with_interval
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.config.models import EncoderModel, NetworkModel
from msiscreen.study.config.study import Config
from msiscreen.study.fits import FINAL
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import read_csv, replacing

NUMBERS = {
    "value": "float64",
    "low": "float64",
    "high": "float64",
    "n": "Int64",
    "positives": "Int64",
}
# Figures are saved at 300 dpi, and shown at 110 pixels an inch.
SHOWN_SCALE = 110 / 300
MOST_TERMS = 30


@dataclass
class TargetView:
    """What the page shows of one target."""

    name: str
    folder: Path
    config: Config

    def __post_init__(self) -> None:
        metrics = read_csv(self.folder / "metrics.csv", NUMBERS)
        self._metrics = {tuple(row[:4]): row for row in metrics.itertuples(index=False)}
        self.splits = in_order(metrics["split"])
        self.held_out = self.splits[1:]
        self.comparison = self._table("comparison", auroc="float64").to_dict("records")
        self.primary = self.config.primary or self.comparison[0]["model"]
        self.models = [*self.config.models, *self.config.ensembles]
        combined = [model for model in metrics["model"].unique() if model not in self.models]
        self.combinations = sorted(combined, key=lambda model: -self.row(model, "cv").value)
        limits = self._table("thresholds", threshold="float64").set_index(["model", "cutoff"])
        self.thresholds = limits["threshold"][self.primary].to_dict()
        self.fits = (
            self._table("fits").query(f"fit == '{FINAL}'").set_index("model").to_dict("index")
        )

    def formulas(self) -> dict[str, list[Any]]:
        """The terms of each logistic model that is short enough to print."""
        table = self._table("formulas", coefficient="float64", low="float64", high="float64")
        terms = {
            str(model): list(own.itertuples()) for model, own in table.groupby("model", sort=False)
        }
        return {model: own for model, own in terms.items() if len(own) <= MOST_TERMS}

    def rerun(self, kind: str) -> list[dict[str, Any]]:
        areas = self._table(kind, auroc="float64").groupby("model", sort=False)["auroc"]
        summary = areas.agg(["mean", "min", "max", "count"]).reset_index()
        return [
            {str(key): value for key, value in row.items()} for row in summary.to_dict("records")
        ]

    def row(self, model: str, split: str, metric: str = "auroc", cutoff: str = "") -> Any:
        return self._metrics.get((model, split, cutoff, metric))

    def cell(self, model: str, split: str, metric: str = "auroc", cutoff: str = "") -> str:
        row = self.row(model, split, metric, cutoff)
        digits = 3 if metric == "brier" else 2
        return with_interval(row.value, row.low, row.high, digits) if row else "–"

    def promise(self) -> dict[str, float]:
        wanted, positives = self.config.rule_out, self.row(self.primary, "cv").positives
        return {
            "needed": positives_needed(wanted.sensitivity, wanted.confidence),
            "possible": int(100 * best_promise(positives, wanted.confidence)),
        }

    def picture(self, name: str) -> dict[str, Any]:
        return _embedded(self.folder / "figures" / f"{name}.png")

    def _table(self, name: str, **numbers: str) -> pd.DataFrame:
        return read_csv(self.folder / "tables" / f"{name}.csv", numbers)


def write_report(config_json: str, out: Path) -> None:
    config, results = Config.model_validate_json(config_json), out.parent
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("msiscreen", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("page.html").render(
        config=config,
        version=__version__,
        targets=[TargetView(name, results / name, config) for name in config.targets],
        methods={name: _method(config, name) for name in [*config.models, *config.ensembles]},
        sources={
            name: _file_counts(read_index(results / "sources" / f"{name}.csv"))
            for name, source in config.sources.items()
            if isinstance(source, FileSource)
        },
        confusion=config.tissue and _embedded(results / "tissue" / "confusion.png"),
        split_title=split_title,
    )
    with replacing(out) as partial:
        partial.write_text(page, encoding="utf-8")


def _embedded(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        smaller = io.BytesIO()
        image.convert("RGB").reduce(2).save(smaller, "PNG")
        width = round(image.width * SHOWN_SCALE)
    return {"data": base64.b64encode(smaller.getvalue()).decode(), "width": width}


def _file_counts(index: pd.DataFrame) -> dict[str, Any]:
    return {
        "files": len(index),
        "used": len(usable(index)),
        "dropped": index.loc[index["dropped"] != "", "dropped"].value_counts().to_dict(),
        "unusable": int((index["problem"] != "").sum()),
    }


def _method(config: Config, name: str) -> str:
    if name in config.ensembles:
        own = config.ensembles[name]
        kind = f"{own.learner} stack" if own.method == "stack" else f"{own.method} vote"
        return f"{kind} of {', '.join(own.of)}" + "".join(f", with {s}" for s in own.passed)
    model = config.models[name]
    if isinstance(model, NetworkModel):
        return f"{model.network}, fine-tuned on {model.source[0]}"
    frozen = f"frozen {model.encoder} embeddings of " if isinstance(model, EncoderModel) else ""
    learner = "the default learner" if model.learner == "auto" else model.learner
    return f"{learner} on {frozen}{', '.join(model.source)}"
