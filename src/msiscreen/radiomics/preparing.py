"""Turns one patient's scan and mask into a row of features, a second reading and a picture."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.radiomics.case import read_case, read_mask, read_scan
from msiscreen.radiomics.extract import extract_features
from msiscreen.radiomics.overlay import draw_overlay
from msiscreen.radiomics.perturb import perturb_mask
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

Item = Mapping[str, Path]


def prepare_scans(
    items: Sequence[Item], settings: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    if len(items) > 1:
        several = UnusableFile(
            f"The patient has {len(items)} scans in this source.",
            "Keep one, or make a source for each phase or sequence.",
        )
        return [several.record() for _ in items]
    if "mask" not in items[0]:
        lone = UnusableFile(
            "The scan has no mask.", "Outline the tumour, or check the mask's name."
        )
        return [lone.record()]
    return [_Case(items[0], settings, folder).measure()]


class _Case:
    def __init__(self, item: Item, settings: Mapping[str, Any], folder: Path) -> None:
        self.item, self.settings, self.folder = item, settings, folder
        self.parameters = json.loads(settings["parameters"])
        self.region = {key: settings[key] for key in ("label", "region")}

    def measure(self) -> dict[str, Any]:
        item, record = self.item, {}
        try:
            image, mask = self._read(item["image"], item["mask"])
        except UnusableFile as fault:
            return fault.record(role="mask" if self._is_readable(item["image"]) else "image")
        # Drawn first, since it often shows why a case cannot be measured.
        (self.folder / "overlay.png").write_bytes(draw_overlay(image, mask))
        record["picture"] = "overlay.png"
        try:
            record["row"] = self._store(image, mask, "row.npy")
        except UnusableFile as fault:
            return record | fault.record()
        second: dict[str, Any] = {}
        try:
            if reading := self._second_reading(image, mask):
                second["second_row"] = self._store(*reading, "second.npy")
        except UnusableFile as fault:
            if not self.settings["perturb"]:
                role = "second_mask" if "second_mask" in item else "second_image"
                second["others"] = [fault.record(role=role)]
        return record | second

    def _read(self, image: Path, mask: Path) -> tuple[Volume, Volume]:
        return read_case(image, mask, series=self.settings["series"], **self.region)

    def _is_readable(self, image: Path) -> bool:
        try:
            read_scan(image, series=self.settings["series"])
        except UnusableFile:
            return False
        return True

    def _second_reading(self, image: Volume, mask: Volume) -> tuple[Volume, Volume] | None:
        item = self.item
        if "second_image" in item:
            return self._read(item["second_image"], item.get("second_mask", item["mask"]))
        if "second_mask" in item:
            return image, read_mask(item["second_mask"], image, **self.region)
        if self.settings["perturb"]:
            # Seeded by the mask itself, so that each patient's error differs and is repeatable.
            return image, perturb_mask(mask, int(np.count_nonzero(mask.voxels)))
        return None

    def _store(self, image: Volume, mask: Volume, name: str) -> str:
        features = extract_features(image, mask, self.parameters, self.settings["engine"])
        np.save(self.folder / name, np.array(list(features.values()), np.float64))
        return name
