"""Jobs that give each slide's or scan's picture a name that people can find."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from msiscreen.study.index import read_index
from msiscreen.study.outputs import link, read_csv


def picture_names(files: Iterable[tuple[str, str]]) -> list[str]:
    """For pairs of patient and file: the ID, and the file's name where a patient has several."""
    pairs = list(files)
    counts, names, taken = Counter(patient for patient, _ in pairs), [], Counter[str]()
    for patient, file in pairs:
        name = patient if counts[patient] == 1 else f"{patient}_{Path(file).stem}"
        name = re.sub(r"[^\w.-]", "_", name).lstrip(".")[:100] or "_"
        taken[name.casefold()] += 1
        names.append(name if taken[name.casefold()] == 1 else f"{name}~{taken[name.casefold()]}")
    return names


def name_pictures(index: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = read_index(index).reindex(columns=["patient", "file", "picture"], fill_value="")
    files = files[files["picture"] != ""]
    names = picture_names(zip(files["patient"], files["file"], strict=True))
    for name, picture in zip(names, map(Path, files["picture"]), strict=True):
        link(picture, folder / (name + picture.suffix))


def draw_heatmaps(index: Path, image_scores: Path, folder: Path) -> None:
    """Of tile scores and, where the model has it, of attention beside them."""
    import PIL.Image

    from msiscreen.slides.heatmaps import draw_heatmap
    from msiscreen.study.bags import read_notes
    from msiscreen.study.images import read_image

    folder.mkdir(parents=True, exist_ok=True)
    numbers = {"x": "Int64", "y": "Int64", "score": "float64", "attention": "float64"}
    scores = read_csv(image_scores, numbers).dropna(subset="x")
    if "attention" in scores:
        scores["attention"] /= scores.groupby("patient")["attention"].transform("max")
    by_file, slides = scores.groupby("file"), read_index(index)
    slides = slides[slides["file"].isin(scores["file"])]
    names = picture_names(zip(slides["patient"], slides["file"], strict=True))
    for name, (_, slide) in zip(names, slides.iterrows(), strict=True):
        tiles, notes = by_file.get_group(slide["file"]), read_notes(Path(slide["bag"]))
        # Feature files come with no picture of their slide.
        thumbnail = np.full((1, 1, 3), 240, np.uint8)
        if slide.get("thumbnail"):
            thumbnail = read_image(Path(slide["thumbnail"]), 4096)
        fold = ", out of fold" * (tiles["split"].iloc[0] == "cv")
        captions = {
            "score": f"Tile score{fold}",
            "attention": "Attention, over the patient's highest",
        }
        coords = tiles[["x", "y"]].to_numpy("int64")
        maps = [
            draw_heatmap(thumbnail, notes, coords, tiles[column].to_numpy(), caption)
            for column, caption in captions.items()
            if column in tiles
        ]
        PIL.Image.fromarray(np.hstack(maps)).save(folder / f"{name}.jpg", quality=88)
