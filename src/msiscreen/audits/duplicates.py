"""Finds the same image under two patients, and refuses it across a split."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from msiscreen.audits.finding import Finding
from msiscreen.report.wording import counted
from msiscreen.study.cache import file_digest
from msiscreen.study.errors import StudyError, UnusableFile

AUDIT = "The same image under two patients"
SAMPLE = 4096
# A slide or scan of fewer bytes is a placeholder, and an image with less contrast is blank.
FEWEST_BYTES = 256
LEAST_CONTRAST = 4
MOST_NAMED = 5


@dataclass(frozen=True, order=True)
class RawImage:
    """A frame, tile, slide or scan. `parts` are all the files that it consists of."""

    source: str
    patient: str
    file: str
    parts: tuple[Path, ...] = field(compare=False)
    is_picture: bool = field(compare=False)


Group = list[RawImage]


def shared_by(key: Callable[[RawImage], Hashable], groups: Iterable[Group]) -> list[Group]:
    """Within each group, the images of more than one patient that have the same key."""
    found: list[Group] = []
    for group in groups:
        alike: dict[Hashable, Group] = {}
        for image in group:
            alike.setdefault(key(image), []).append(image)
        found += [own for own in alike.values() if len({image.patient for image in own}) > 1]
    return found


def same_bytes(images: Group) -> list[Group]:
    """Only files that agree in size and in a sample are read whole, so slides cost nothing."""
    groups = shared_by(_size, [images])
    groups = shared_by(lambda image: tuple(sorted(map(_sample, image.parts))), groups)
    return shared_by(lambda image: tuple(sorted(map(file_digest, image.parts))), groups)


def duplicate_table(groups: Iterable[Group]) -> pd.DataFrame:
    """Each set of copies once, without blank and unreadable images, which identify no one."""
    rows: list[tuple[int, str, str, str]] = []
    seen: set[RawImage] = set()
    for group in sorted(map(sorted, groups), key=lambda group: (-len(group), group)):
        if not seen.issuperset(group) and _shows_something(group[0]):
            seen.update(group)
            number = rows[-1][0] + 1 if rows else 1
            rows += [(number, image.source, image.patient, image.file) for image in group]
    return pd.DataFrame(rows, columns=["image", "source", "patient", "file"])


def refuse_leaks(duplicates: pd.DataFrame, patients: Mapping[str, pd.DataFrame]) -> None:
    """`patients` has each target's split. Copies in two folds leak as those in two splits do."""
    leaks: dict[Hashable, str] = {}
    for target, assigned in patients.items():
        copies = duplicates.join(assigned.dropna(subset="label"), on="patient", how="inner")
        for image, own in copies.drop_duplicates(["image", "split", "fold"]).groupby("image"):
            if len(own) > 1:
                first, second = (_whose(row) for row in own.head(2).to_dict("records"))
                leaks.setdefault(
                    image,
                    f"{first} and {second} are the same image, on both sides of the split for "
                    f"{target}. Remove the copy that is filed under the wrong patient, or, if they "
                    "are one person, exclude one of the IDs.",
                )
    messages = list(leaks.values())
    if messages:
        more = f"{len(messages) - MOST_NAMED} more images lie on both sides of a split."
        raise StudyError(*messages[:MOST_NAMED], *[more] * (len(messages) > MOST_NAMED))


def audit_duplicates(duplicates: pd.DataFrame) -> Finding:
    if duplicates.empty:
        return Finding(AUDIT, "passed", "No image that is used appears under two patients.")
    images, patients = duplicates["image"].nunique(), duplicates["patient"].nunique()
    return Finding(
        AUDIT,
        "serious",
        f"{patients} patients share {counted(images, 'image')}: none crosses the split, but a "
        "file is under the wrong patient or a person is counted twice (see duplicates.csv).",
    )


def _whose(row: Mapping[Hashable, str]) -> str:
    place = f"fold {row['fold']}" if row["fold"] else row["split"]
    return f"{row['file']} (patient {row['patient']}, {place})"


def _size(image: RawImage) -> int:
    return sum(part.stat().st_size for part in image.parts)


def _sample(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(path.stat().st_size // 2)
        return hash(file.read(SAMPLE))


def _shows_something(image: RawImage) -> bool:
    if not image.is_picture:
        return _size(image) >= FEWEST_BYTES
    from msiscreen.study.images import read_image

    try:
        return bool(read_image(Path(image.file), 64).std(axis=(0, 1)).max() >= LEAST_CONTRAST)
    except UnusableFile:
        return False
