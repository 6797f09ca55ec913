"""Tells a fault in a file's content from a failing disk or a lack of memory."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msiscreen.study.errors import UnusableFile

MOST_VOXELS = 512 * 512 * 2048


def damaged(what: str) -> UnusableFile:
    return UnusableFile(f"{what} is cut short or damaged.", "Copy or export it again.")


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Blames the content for whatever a parser raises, unless the machine is behind it.

    pydicom and ITK raise many types on bad bytes, among them an OSError with no error number.
    """
    try:
        yield
    except UnusableFile:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, MemoryError) or (isinstance(cause, OSError) and cause.errno):
                raise cause from None
            cause = cause.__context__
        if "bad_alloc" in str(error) or "Failed to allocate memory" in str(error):
            raise MemoryError(str(error)) from error
        raise damaged(what) from error


def check_size(size: Sequence[int], what: str) -> None:
    if math.prod(int(length) for length in size) > MOST_VOXELS:
        raise UnusableFile(
            f"{what} has {' × '.join(map(str, size))} voxels; the limit is {MOST_VOXELS:,}.",
            "Crop it to the part of the body around the tumour.",
        )


def in_colour(what: str) -> UnusableFile:
    return UnusableFile(
        f"{what} has several values a voxel, as a colour picture has.",
        "Export the original grey values or labels, not a screenshot or a fused view.",
    )
