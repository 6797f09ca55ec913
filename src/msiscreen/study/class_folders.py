"""Lists a folder of class folders, and matches the names of tissue classes."""

from collections.abc import Sequence

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.folders import files_under, is_clutter
from msiscreen.study.text import at_home

IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")
TUMOUR = ("tum", "tumor", "tumour")
FEWEST_TILES = 2


def list_classes(folder: str, key: str) -> dict[str, list[str]]:
    """Each class's images, by the name of its folder."""
    root = at_home(folder)
    if not root.is_dir():
        raise StudyError(f"{key}: there is no folder {folder}. Correct the path.")
    found = {
        own.name: sorted(str(file) for file in files_under(own) if file.suffix.casefold() in IMAGES)
        for own in sorted(root.iterdir())
        if own.is_dir() and not is_clutter(own.name)
    }
    if len(found) < 2:
        raise StudyError(
            f"{key}: {folder} needs a folder of tiles for each of two or more classes."
        )
    for name, files in found.items():
        if len(files) < FEWEST_TILES:
            raise StudyError(
                f"{key}: {root / name} has {len(files)} images. Add tiles, or remove it."
            )
    return found


def match_classes(wanted: Sequence[str], classes: Sequence[str], key: str) -> list[str]:
    """The classifier's own names for the wanted classes. TUM, tumor and tumour are one."""

    def same(name: str) -> str:
        return TUMOUR[0] if name.casefold() in TUMOUR else name.casefold()

    for name in wanted:
        if same(name) not in map(same, classes):
            raise StudyError(
                f"{key}: the tissue classifier has no class '{name}'. {suggest(name, classes)}"
            )
    return [name for name in classes if same(name) in map(same, wanted)]
