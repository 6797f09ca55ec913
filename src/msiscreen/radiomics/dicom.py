"""Opens DICOM files, whatever their names, and notices those that are cut short."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pydicom.uid import ImplicitVRLittleEndian

from msiscreen.radiomics.faults import parsing
from msiscreen.radiomics.grid import Floats

UNDEFINED_LENGTH = 0xFFFFFFFF


def first_bytes(path: Path) -> bytes:
    """Enough of a file to hold its SOP class, or nothing if it is not DICOM."""
    with path.open("rb") as file:
        start = file.read(1024)
    # Older archives leave out the preamble, and begin with an element of group 2 or 8.
    bare = start[:2] in (b"\x02\x00", b"\x08\x00") and b"1.2.840.10008." in start
    return start if bare or start[128:132] == b"DICM" else b""


@contextmanager
def parsing_dicom(what: str) -> Iterator[None]:
    """`parsing`, without pydicom's warnings of departures from the standard that do no harm."""
    with parsing(what), warnings.catch_warnings(action="ignore"):
        yield


def read_whole(path: Path) -> Dataset:
    """The file's data set. pydicom alone would return the first part of a truncated one."""
    dataset = pydicom.dcmread(path, force=True)
    for element in dataset.values():
        defined = isinstance(element, RawDataElement) and element.length != UNDEFINED_LENGTH
        if defined and len(element.value or b"") < element.length:  # type: ignore[union-attr]
            raise EOFError
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def decimals(dataset: Dataset, keyword: str) -> Floats:
    """A decimal string's numbers. pydicom would spend an object on each of them."""
    value = dataset.get_item(keyword).value
    numbers = np.array(
        value.strip(b"\0").split(b"\\") if isinstance(value, bytes) else value, float
    )
    if not np.isfinite(numbers).all():
        raise ValueError(keyword)
    return numbers


def of_frame(dataset: Dataset, frame: int, group: str) -> Any:
    """A functional group of a multi-frame image: the frame's own, or else the shared one."""
    own = dataset.PerFrameFunctionalGroupsSequence[frame]
    for groups in (own, *dataset.get("SharedFunctionalGroupsSequence", [])):
        if groups.get(group):
            return groups.get(group)[0]
    return Dataset()


def heights_along(normal: Floats, positions: Floats) -> tuple[Floats, float]:
    """How far each slice lies along the normal, and the most that any strays to the side."""
    offsets = positions - positions[0]
    sideways = offsets - np.outer(offsets @ normal, normal)
    return positions @ normal, float(np.linalg.norm(sideways, axis=1).max())


def normal_of(orientation: Floats) -> Floats:
    normal = np.cross(orientation[:3], orientation[3:])
    if not 0.9 < (length := np.linalg.norm(normal)) < 1.1:
        raise ValueError("ImageOrientationPatient")
    return np.asarray(normal / length, float)
