"""The sizes of a job's input, as far as the plan tells them."""

import math
from dataclasses import dataclass
from typing import Any

from msiscreen.pipeline.specs import Specs

# What is not known until a file is opened: a slide's tiles, and a row's features.
TILES, FEATURES = 10_000, 2048


@dataclass(frozen=True)
class Work:
    """The sizes of one job's input."""

    specs: Specs
    wildcards: dict[str, str]

    @property
    def patients(self) -> int:
        return len(self.specs.plan.cohort.patients)

    @property
    def models(self) -> int:
        return len(self.specs.plan.config.names)

    @property
    def model(self) -> Any:
        config = self.specs.plan.config
        name = self._named("learner", "network", "mil", "summary", "ensemble", "model")
        return config.models.get(name) or config.ensembles.get(name)

    @property
    def sources(self) -> list[str]:
        name = self._named("source", "scans", "table")
        return [name] if name else list(getattr(self.model, "source", []))

    @property
    def fits(self) -> int:
        return len(self.specs.fits(self._named("target", "name")))

    @property
    def table(self) -> float:
        """The megabytes of its rows."""
        rows = self.specs.plan.rows
        widths = [len(rows[name].columns) if name in rows else FEATURES for name in self.sources]
        return self.patients * max(sum(widths), self.models) * 8 / 1e6

    @property
    def tries(self) -> int:
        """The settings that a fit's search compares."""
        grid = getattr(self.model, "grid", None) or getattr(self.model, "search", {})
        return getattr(self.model, "draws", None) or math.prod(map(len, grid.values()))

    @property
    def settings(self) -> dict[str, Any]:
        return self.specs.plan.settings.get(self.sources[0], {}) if self.sources else {}

    @property
    def files(self) -> list[int]:
        """Each patient's number of frames, slides or scans."""
        shards = self.specs.plan.shards.get(self.sources[0], []) if self.sources else []
        if "shard" in self.wildcards:
            shards = [shards[int(self.wildcards["shard"])]]
        return [len(items) for shard in shards for items in shard.items.values()]

    @property
    def bags(self) -> list[int]:
        """Each patient's number of images."""
        own = self.settings
        each = TILES if own.get("kind") in ("slides", "features") else 1
        return [min(count * each, own.get("max_tiles") or count * each) for count in self.files]

    @property
    def area(self) -> float:
        """Of one image with its wider views, in images of 224 pixels."""
        own = self.settings
        return float((own.get("size", 224) / 224) ** 2 * (1 + len(own.get("context", []))))

    @property
    def images(self) -> float:
        return sum(self.bags) * self.area

    @property
    def bag(self) -> float:
        """The megabytes of the largest bag."""
        return max(self.bags, default=0) * self.area * 0.15

    def _named(self, *names: str) -> str:
        return next((self.wildcards[name] for name in names if name in self.wildcards), "")
