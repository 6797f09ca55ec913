from pathlib import Path

from msiscreen.study.class_folders import list_classes
from msiscreen.study.folders import files_under

CLUTTER = (".DS_Store", "._a.png", "Thumbs.db", "@eaDir/a.png/THUMB.jpg", "__MACOSX/a.png")


def test_every_listing_passes_over_what_operating_systems_leave(write):
    for name in ("a.png", "é [1]/b.PNG", *CLUTTER):
        write(f"d/TUM/{name}"), write(f"d/STR/{name}")
    own = ["d/TUM/a.png", "d/TUM/é [1]/b.PNG"]
    assert files_under(Path("d/TUM")) == list(map(Path, own))
    assert list_classes("d", "tissue")["TUM"] == own
