"""Jobs that give each slide's or scan's picture a name that people can find."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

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
    import PIL.Image

    from msiscreen.slides.heatmaps import draw_heatmap
    from msiscreen.study.bags import read_notes
    from msiscreen.study.images import read_image

    folder.mkdir(parents=True, exist_ok=True)
    slides = read_index(index).query("bag != ''")
    scores = read_csv(image_scores, {"x": "Int64", "y": "Int64", "score": "float64"}).groupby(
        "file"
    )
    names = picture_names(zip(slides["patient"], slides["file"], strict=True))
    for name, (_, slide) in zip(names, slides.iterrows(), strict=True):
        tiles = scores.get_group(slide["file"])
        caption = "Tile score, out of fold" if tiles["split"].iloc[0] == "cv" else "Tile score"
        picture = draw_heatmap(
            read_image(Path(slide["thumbnail"]), 4096),
            read_notes(Path(slide["bag"])),
            tiles[["x", "y"]].to_numpy("int64"),
            tiles["score"].to_numpy(),
            caption,
        )
        PIL.Image.fromarray(picture).save(folder / f"{name}.jpg", quality=88)
