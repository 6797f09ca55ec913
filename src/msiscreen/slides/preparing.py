"""Turns one patient's slides into bags, with a thumbnail of each."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from msiscreen.slides.tiling import Keep, SlideInput, Tiling, tile_patient


def prepare_slides(
    items: Sequence[Mapping[str, Path]],
    settings: Mapping[str, Any],
    folder: Path,
    keep: Keep | None = None,
) -> list[dict[str, Any]]:
    given = {field.name: settings[field.name] for field in fields(Tiling) if field.name in settings}
    tiling = replace(Tiling(**given), outline_classes=tuple(settings["outline_classes"]))
    slides = [
        SlideInput(item["file"], item.get("outline"), folder / f"{number}.h5")
        for number, item in enumerate(items)
    ]
    records = []
    for slide, result in zip(slides, tile_patient(slides, tiling, keep), strict=True):
        if result.problem:
            records.append(result.problem.record())
            continue
        kept, plain = (folder / f"{slide.bag.stem}-{name}.jpg" for name in ("kept", "plain"))
        kept.write_bytes(result.kept_thumbnail)
        plain.write_bytes(result.plain_thumbnail)
        stored = {"bag": slide.bag.name, "first": 0, "images": result.count}
        records.append(
            (stored if result.count else {"dropped": "not in the patient's sample"})
            | {"picture": kept.name, "thumbnail": plain.name}
            | {key: result.notes[key] for key in ("mpp", "candidates", "examined", "reader")}
        )
    return records
