"""Hands SimpleITK a private copy of some bytes, never the user's own file.

So odd names do not matter, and a failing disk shows in Python as an OSError: ITK would report
it just as it reports bad content.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msiscreen.radiomics.faults import check_size, parsing
from msiscreen.radiomics.native.itk import sitk
from msiscreen.study.errors import UnusableFile

_READERS = {
    ".nii": "NiftiImageIO",
    ".hdr": "NiftiImageIO",
    ".nrrd": "NrrdImageIO",
    ".mha": "MetaImageIO",
    ".dcm": "GDCMImageIO",
}


@contextmanager
def itk_reader(content: bytes, suffix: str, what: str) -> Iterator[Any]:
    """A reader that has read the header, and found the size to be within the limit."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"image{suffix}")
        copy.write_bytes(content)
        reader = sitk.ImageFileReader()
        reader.SetImageIO(_READERS[suffix])
        reader.SetFileName(str(copy))
        with parsing(what):
            try:
                reader.ReadImageInformation()
            except RuntimeError as error:
                if "orthonormal" not in str(error):
                    raise
                raise UnusableFile(
                    f"{what} has axes that are not at right angles.",
                    "Resample it to a rectangular grid, for instance in 3D Slicer.",
                ) from error
            check_size(reader.GetSize(), what)
            yield reader
