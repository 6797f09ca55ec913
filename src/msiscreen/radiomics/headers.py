"""Finds, in a NIfTI, NRRD or MetaImage header, how the voxels are stored."""

import math
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

from msiscreen.radiomics.files import NIFTI, NRRD, has_suffix, header_fields, other_part
from msiscreen.radiomics.stored_voxels import GZIP_MAGIC, Encoding, Storage, inflate
from msiscreen.study.errors import UnusableFile

_NIFTI_BYTES = 348
_NRRD_ENCODINGS: dict[str, Encoding] = {
    "raw": "raw",
    "gz": "deflate",
    "gzip": "deflate",
    "ascii": "text",
    "text": "text",
    "txt": "text",
}
SAVE_AGAIN = "Save it as .nii.gz or .nrrd, for instance in 3D Slicer."


@dataclass(frozen=True)
class Header:
    """`content` is a header that names no other file, for ITK to read the geometry from."""

    content: bytes
    suffix: str
    storage: Storage
    fields: dict[str, str] = field(default_factory=dict)
    slope: float = 1.0
    intercept: float = 0.0


def read_header(path: Path, what: str) -> Header:
    part = other_part(path)
    if part and not part.exists():
        if part.name.upper().startswith("LIST") or "%" in part.name:
            raise UnusableFile(f"{what} keeps each slice in a file of its own.", SAVE_AGAIN)
        raise UnusableFile(
            f"{what} is one of a pair of files, header and voxels, and the other is missing.",
            "Put both in one folder, under the names that they were saved with.",
        )
    if has_suffix(path, ".img", ".img.gz") and part:
        return _nifti(part, path, what)
    if has_suffix(path, *NIFTI):
        return _nifti(path, part or path, what)
    with path.open("rb") as file:
        fields = header_fields(file, nrrd=has_suffix(path, *NRRD))
        end = file.tell()
        file.seek(0)
        content = file.read(end)
    data, start = (part, 0) if part else (path, end)
    if has_suffix(path, *NRRD):
        return _nrrd(content, fields, data, start, what)
    return _metaimage(content, fields, data, start)


def _encoding(path: Path) -> Encoding:
    with path.open("rb") as file:
        return "deflate" if file.read(3) == GZIP_MAGIC + b"\x08" else "raw"


def _nifti(path: Path, data: Path, what: str) -> Header:
    """Offsets as in nifti1.h: vox_offset, scl_slope and scl_inter at 108, magic at 344."""
    with path.open("rb") as file:
        content = b""
        for chunk in inflate(file) if _encoding(path) == "deflate" else [file.read(_NIFTI_BYTES)]:
            if len(content := content + chunk) >= _NIFTI_BYTES:
                break
    if content[4:7] in (b"n+2", b"ni2"):
        raise UnusableFile(f"{what} is NIfTI-2, and only NIfTI-1 is read.", SAVE_AGAIN)
    big_endian = int.from_bytes(content[:4], "big") == _NIFTI_BYTES
    offset, slope, intercept = (
        value if math.isfinite(value) else 0.0
        for value in struct.unpack_from(">3f" if big_endian else "<3f", content, 108)
    )
    if content[344:347] not in (b"n+1", b"ni1"):  # Analyze 7.5, which has no scaling
        slope, intercept = 1.0, 0.0
    single = data == path
    skip = max(int(offset), _NIFTI_BYTES) if single else int(offset)
    return Header(
        content[:_NIFTI_BYTES] + bytes(4),  # the four zeros say that no extension follows
        ".nii" if single else ".hdr",
        Storage(data, 0, skip, _encoding(data), big_endian),
        slope=slope or 1.0,
        intercept=intercept,
    )


def _nrrd(content: bytes, fields: dict[str, str], data: Path, start: int, what: str) -> Header:
    encoding = _NRRD_ENCODINGS.get(fields["encoding"].lower())
    if encoding is None:
        raise UnusableFile(f"{what} has a NRRD encoding other than raw, gzip or text.", SAVE_AGAIN)
    with data.open("rb") as file:
        file.seek(start)
        for _ in range(int(fields.get("line skip", fields.get("lineskip", 0)))):
            if not file.readline():
                raise EOFError
        start = file.tell()
    skip = int(fields.get("byte skip", fields.get("byteskip", 0)))
    storage = Storage(data, start, skip, encoding, fields.get("endian", "").lower() == "big")
    content = re.sub(rb"(?im)^(data ?file|line ?skip|byte ?skip): .*\n?", b"", content)
    return Header(content.rstrip(b"\r\n") + b"\n\n", ".nrrd", storage, fields)


def _metaimage(content: bytes, fields: dict[str, str], data: Path, start: int) -> Header:
    def says(key: str, default: str = "False") -> bool:
        return fields.get(key, default).startswith(("T", "t", "1"))

    encoding: Encoding = "deflate" if says("CompressedData") else "raw"
    skip = int(fields.get("HeaderSize", 0))
    if skip > 0:  # counted from the start of the file
        start, skip = skip, 0
    elif encoding == "deflate":
        skip = 0
    big_endian = says("BinaryDataByteOrderMSB", fields.get("ElementByteOrderMSB", "False"))
    storage = Storage(
        data, start, skip, encoding if says("BinaryData", "True") else "text", big_endian
    )
    content = content[: content.rindex(b"ElementDataFile")] + b"ElementDataFile = LOCAL\n"
    return Header(content, ".mha", storage, fields)
