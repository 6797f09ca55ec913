"""Input past each limit of docs/limits.md is refused in a process that has little memory."""

import gzip
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import openpyxl
import pydicom
import pytest
from isal import igzip
from shared_data import ROOT

from msiscreen.radiomics.faults import MOST_VOXELS
from msiscreen.study import grids, images, text

MEMORY = 700_000_000
READING = """
import sys
from pathlib import Path
from msiscreen.radiomics.case import read_scan
from msiscreen.study.errors import StudyError, UnusableFile
from msiscreen.study.images import read_image
from msiscreen.study.spreadsheet import read_table

readers = {
    "table": lambda path: read_table(path, ["patient"]),
    "image": lambda path: read_image(Path(path), 224),
    "scan": lambda path: read_scan(Path(path)),
}
for path in sys.argv[1:]:
    try:
        print(path, type(readers[path.split("_")[0]](path)), flush=True)
    except (StudyError, UnusableFile) as error:
        print(path, error, flush=True)
"""


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def packed(path):
    path.write_bytes(igzip.compress(bytes(10**7)) * (text.MOST_BYTES // 10**7 + 1))


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "patient", "x"
    book.save(path)


def large_when_unpacked(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = grids.MOST_UNPACKED + 1


def png(path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = struct.pack(">2I5B", 10_000, images.MOST_PIXELS // 10_000 + 1, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b""))


def nifti(path):
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 3, 512, 512, MOST_VOXELS // 512**2 + 1, 1, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 4, 16)
    struct.pack_into("<9f", header, 76, *[1] * 8, 352)
    header[344:347] = b"n+1"
    path.write_bytes(gzip.compress(header))


def dicom(path):
    image = pydicom.Dataset()
    image.SOPClassUID = pydicom.uid.CTImageStorage
    image.SOPInstanceUID, image.SeriesInstanceUID = "1.2.3", "1.2.4"
    image.ImagePositionPatient, image.ImageOrientationPatient = [0, 0, 0], [1, 0, 0, 0, 1, 0]
    image.PixelSpacing, image.Rows, image.Columns = [1, 1], 30_000, 30_000
    image.BitsAllocated, image.PixelData = 16, bytes(8)
    image.save_as(path, implicit_vr=True, little_endian=True, enforce_file_format=True)


def text_file(content):
    return lambda path: path.write_text(content)


BYTES, CELLS, VOXELS = "over 500 MB", "over 100 million cells", "the limit is 536,870,912"
CASES = {
    "table_large.csv": (lambda path: sparse(path, 10**10), BYTES),
    "table_packed.csv.gz": (packed, BYTES),
    "table_cells.csv": (lambda path: path.write_bytes((b"," * 999 + b"\n") * 100_001), CELLS),
    "table_ragged.csv": (text_file("patient" + ",x" * 20_000 + "\nP1,a" * 5_001), CELLS),
    "table_stray.xlsx": (stray_cell, CELLS),
    "table_unpacked.xlsx": (large_when_unpacked, "over 2 GB when unpacked"),
    "image_large.jpg": (lambda path: sparse(path, 10**10), "or 500 MB"),
    "image_pixels.png": (png, "over 80 megapixels"),
    "scan_voxels.nii.gz": (nifti, VOXELS),
    "scan_voxels.nrrd": (
        text_file(
            "NRRD0004\ntype: short\ndimension: 3\nsizes: 2000 2000 2000\n"
            "endian: little\nencoding: gzip\n\n"
        ),
        VOXELS,
    ),
    "scan_voxels.mha": (
        text_file(
            "NDims = 3\nDimSize = 2000 2000 2000\nElementType = MET_SHORT\n"
            "ElementDataFile = LOCAL\n"
        ),
        VOXELS,
    ),
    "scan_voxels.dcm": (dicom, VOXELS),
}


def little_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds mapped memory to the cap")
def test_input_past_a_limit_is_refused_under_a_memory_cap(monkeypatch):
    # Each thread of a numerical library reserves memory.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    for name, (make, _) in CASES.items():
        make(Path(name))
    command = [sys.executable, "-c", READING, *CASES]
    done = subprocess.run(
        command, preexec_fn=little_memory_and_time, capture_output=True, text=True
    )
    for name in CASES:
        Path(name).unlink()
    assert not done.returncode, done.stdout + done.stderr
    for line, (_, words) in zip(done.stdout.splitlines(), CASES.values(), strict=True):
        assert words in line


def test_the_docs_state_the_limits_that_hold():
    page = (ROOT / "docs" / "limits.md").read_text()
    for limit in (
        f"{text.MOST_BYTES // 10**6} MB",
        f"{grids.MOST_CELLS // 10**6} million cells",
        f"{grids.MOST_UNPACKED // 10**9} GB",
        f"{images.MOST_PIXELS // 10**6} megapixels and {images.MOST_BYTES // 10**6} MB",
        f"{MOST_VOXELS:,} voxels",
    ):
        assert limit in page
