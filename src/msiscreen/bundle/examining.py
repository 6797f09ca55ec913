"""Takes one patient's raw files of one source through the study's own preparation and networks."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.bundle import looks
from msiscreen.bundle.image_members import OnImages
from msiscreen.pipeline.raw import item_digest, with_paths
from msiscreen.study.cache import Cache, Entry, digest
from msiscreen.study.embeddings import mean_embedding
from msiscreen.study.index import counted_bags
from msiscreen.study.items import Item
from msiscreen.study.names import PREPARERS, resolve


@dataclass(frozen=True)
class Examiner:
    """`networks` has each model of these images with its runner. `extras` go to the preparer."""

    settings: Mapping[str, Any]
    networks: Sequence[tuple[OnImages, Any]]
    extras: Sequence[Any]
    cache: Cache
    identity: str
    draws: bool

    def examine(self, items: Sequence[Item], site: str) -> tuple[Entry, list[str]]:
        """What was found, and the file that each of its `records` is about."""
        own = with_paths(items)
        # In the order of their content, as in a study.
        ordered = sorted(
            (item_digest(self.settings["kind"], one), at) for at, one in enumerate(own)
        )
        key = digest(self.identity, [content for content, _ in ordered], self.draws and [site])
        entry = self.cache.get(key, partial(self._work, [own[at] for _, at in ordered], site))
        files = [
            items[at][record.get("role") or next(iter(items[at]))]
            for (_, at), record in zip(ordered, entry.value["records"], strict=True)
        ]
        return entry, files

    def _work(self, items: list[dict[str, Path]], site: str, kept: Path) -> dict[str, Any]:
        prepare = resolve(PREPARERS[self.settings["kind"]])
        with tempfile.TemporaryDirectory(dir=kept) as scratch:
            folder = Path(scratch)
            records = prepare(items, self.settings, folder, *self.extras)
            keys = ("problem", "remedy", "dropped", "role")
            found: dict[str, Any] = {"records": [{k: r.get(k) for k in keys} for r in records]}
            outputs = {}
            if "row" in records[0]:
                found["row"] = np.load(folder / records[0]["row"]).tolist()
            parts = [(str(folder / own["bag"]), own["images"]) for own in records if "bag" in own]
            if bags := dict(counted_bags(parts)):
                outputs = {one: one.outputs(runner, list(bags)) for one, runner in self.networks}
                summary = mean_embedding if self.settings["kind"] == "features" else looks.look_of
                found["row"] = list(map(float, summary(list(bags.items()))))
                found["seen"] = {one.name: one.see(own).tolist() for one, own in outputs.items()}
                if self.settings.get("stain", "none") != "none":
                    found["is_he"] = looks.are_he(_raw_pictures(items, records, folder))
            if self.draws:
                from msiscreen.bundle.pictures import draw_pictures

                views = [(one, run, outputs[one]) for one, run in self.networks if one in outputs]
                found["pictures"] = draw_pictures(records, bags, views, site, folder, kept)
        return found


def _raw_pictures(
    items: Sequence[Mapping[str, Path]], records: Sequence[Mapping[str, Any]], folder: Path
) -> list[Path]:
    return [
        folder / record["thumbnail"] if "thumbnail" in record else item["file"]
        for item, record in zip(items, records, strict=True)
        if "bag" in record
    ]
