"""Gathers one model's figures, tables and fragments into the manifest that the page reads."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from msiscreen.study.outputs import replacing, write_csv


@dataclass
class Exhibits:
    model: str
    figures: Path
    tables: Path
    entries: list[dict[str, str | None]] = field(default_factory=list)

    def figure(
        self, name: str, section: str, title: str, caption: str, table: pd.DataFrame | None = None
    ) -> list[Path]:
        """List a figure with the table of its numbers, and give the paths to draw it to."""
        paths = self.paths(name)
        self.text(section, title, caption)
        self.entries[-1]["figure"] = paths[-1].as_posix()
        if table is not None:
            self.entries[-1]["table"] = self.table(name, table).as_posix()
        return paths

    def paths(self, name: str) -> list[Path]:
        return [self.figures / f"{name}.{kind}" for kind in ("pdf", "png")]

    def table(self, name: str, table: pd.DataFrame) -> Path:
        write_csv(table, path := self.tables / f"{name}.csv", digits=6)
        return path

    def text(self, section: str, title: str, caption: str, html: str | None = None) -> None:
        entry = {"section": section, "model": self.model, "title": title, "caption": caption}
        self.entries.append({**entry, "figure": None, "table": None, "html": html})

    def save(self, manifest: Path) -> None:
        for folder in (self.figures, self.tables):
            folder.mkdir(parents=True, exist_ok=True)
        with replacing(manifest) as partial:
            partial.write_text(json.dumps(self.entries, indent=1), encoding="utf-8")
