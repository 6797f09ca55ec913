"""Tells a fault in a slide's content from a fault of the machine that reads it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from openslide import OpenSlideError, OpenSlideUnsupportedFormatError

from msiscreen.slides.companions import files_of
from msiscreen.study.errors import UnusableFile

MACHINE_FAULTS = (errno.EIO, errno.EACCES, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.ENOMEM)


def damaged() -> UnusableFile:
    return UnusableFile(
        "The slide is damaged or incomplete: part of it cannot be decoded.",
        "Copy it again from the scanner or the archive, with any files that belong to it.",
    )


def not_a_slide() -> UnusableFile:
    return UnusableFile(
        "It is not a slide in a format that OpenSlide reads, or it was cut short.",
        "Copy it again, or export it as SVS, DICOM or tiled TIFF. "
        "An MRXS file needs its folder of the same name beside it.",
    )


@contextmanager
def openslide_faults(path: Path) -> Iterator[None]:
    """OpenSlide has one error for a bad file and a bad disk, and its text may hold a path."""
    try:
        yield
    except OpenSlideError as error:
        if "Insufficient memory" in str(error):
            raise MemoryError(str(error)) from error
        for code in MACHINE_FAULTS:
            if str(error).endswith(os.strerror(code)):
                raise OSError(code, str(error)) from error
        _read_through(path)
        unknown = isinstance(error, OpenSlideUnsupportedFormatError)
        raise (not_a_slide() if unknown else damaged()) from error


def _read_through(path: Path) -> None:
    """Only a slide whose every byte can be fetched is to blame. Otherwise this raises OSError."""
    for part in files_of(path):
        with part.open("rb") as file:
            while file.read(1 << 22):
                pass
