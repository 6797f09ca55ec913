"""NIfTI, NRRD and MetaImage files, against SimpleITK's own reading."""

import errno
import gzip
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from synthetic_scans import as_image, assert_same, noise, write

from msiscreen.radiomics.case import read_scan
from msiscreen.radiomics.files import files_of
from msiscreen.study.errors import UnusableFile

FORMATS = [
    *[(name, False) for name in ("a.nii", "a.nii.gz", "a.hdr", "a.img.gz")],
    *[
        (name, packed)
        for name in ("a.nrrd", "a.nhdr", "a.mha", "a.mhd")
        for packed in (False, True)
    ],
]


def patch(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)


@pytest.mark.parametrize(("name", "packed"), FORMATS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int64", "float32", "float64"])
def test_a_file_reads_as_in_simpleitk(tmp_path, name, packed, dtype):
    path = write(as_image(noise(dtype)), tmp_path / name, packed)
    assert_same(read_scan(path), sitk.ReadImage(str(path)))


def test_a_large_file_of_several_gzip_members_reads_whole(tmp_path):
    voxels = noise(shape=(30, 150, 150))
    voxels[5:20] = 0
    plain = write(as_image(voxels), tmp_path / "a.nii")
    content = plain.read_bytes()
    parts = content[:100], content[100:900_001], content[900_001:]
    (tmp_path / "b.nii.gz").write_bytes(b"".join(gzip.compress(part, 1) for part in parts))
    assert_same(read_scan(tmp_path / "b.nii.gz"), sitk.ReadImage(str(plain)))


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("scaling", [(1, -1024), (0.37, 5.1), (0, 0), (0, 7), (np.nan, np.nan)])
def test_nifti_scaling_and_missing_values_are_as_in_simpleitk(tmp_path, dtype, scaling):
    voxels = noise(dtype)
    if voxels.dtype.kind == "f":
        voxels[1, 2, :2] = np.nan, np.inf
    path = write(as_image(voxels), tmp_path / "a.nii")
    patch(path, 112, "<2f", *scaling)
    assert_same(read_scan(path), sitk.ReadImage(str(path)))


NRRD = b"NRRD0004\r\n# a: b\r\ntype: short\r\ndimension: 3\r\nsizes: 2 3 2\r\nspacings: 1 2 3\r\n"
META = b"NDims = 3\nDimSize = 2 3 2\nElementType = MET_SHORT\n"
BIG = np.arange(12, dtype=">i2").tobytes()
TEXT = b"0 1 2 3 4 5\n6 7 8 9 10 11\n"
LOCAL = b"ElementDataFile = LOCAL\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nrrd", NRRD + b"endian: big\r\nencoding: raw\r\n\r\n" + BIG),
        ("a.nrrd", NRRD + b"endian: big\nencoding: raw\nbyte skip: -1\n\njunk" + BIG),
        ("a.nrrd", NRRD + b"endian: big\nencoding: raw\nline skip: 1\nbyte skip: 2\n\na\nbc" + BIG),
        ("a.nrrd", NRRD + b"encoding: ascii\n\n" + TEXT),
        ("a.mha", META + b"ElementByteOrderMSB = True\n" + LOCAL + BIG),
        ("a.mha", META + b"BinaryData = False\nElementSpacing = 1 -2 3\n" + LOCAL + TEXT),
    ],
)
def test_rarer_ways_of_storing_voxels_read_as_in_simpleitk(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_same(read_scan(tmp_path / name), sitk.ReadImage(str(tmp_path / name)))


@pytest.mark.parametrize(("name", "packed"), FORMATS)
def test_a_truncated_file_is_a_problem_that_names_no_path(tmp_path, name, packed):
    path = write(as_image(noise()), tmp_path / name, packed)
    largest = max(files_of(path), key=lambda file: file.stat().st_size)
    content = largest.read_bytes()
    for length in (0, 30, 350, len(content) // 2, len(content) - 1):
        largest.write_bytes(content[:length])
        with pytest.raises(UnusableFile, match="damaged") as caught:
            read_scan(path)
        assert "/" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_one_changed_bit_in_a_compressed_file_is_noticed(tmp_path, name):
    path = write(as_image(noise()), tmp_path / name, compress=True)
    patch(path, 2000, "B", path.read_bytes()[2000] ^ 4)
    with pytest.raises(UnusableFile, match="damaged"):
        read_scan(path)


def test_too_many_voxels_are_refused_from_the_header(tmp_path):
    path = write(as_image(noise()), tmp_path / "a.nii")
    patch(path, 42, "<3h", 30000, 30000, 30000)
    with pytest.raises(UnusableFile, match="30000 × 30000 × 30000 voxels; the limit"):
        read_scan(path)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_colour_and_4d_images_are_problems(tmp_path, name):
    with pytest.raises(UnusableFile, match="several values a voxel"):
        read_scan(write(as_image(noise("uint8", (4, 5, 6, 3))), tmp_path / name))
    with pytest.raises(UnusableFile, match="holds 2 volumes"):
        read_scan(write(sitk.JoinSeries([as_image(noise())] * 2), tmp_path / name))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_a_single_time_point_or_a_single_slice_is_a_volume(tmp_path, name):
    image = as_image(noise())
    volume = read_scan(write(sitk.JoinSeries([image]), tmp_path / name))
    np.testing.assert_array_equal(volume.voxels, noise())
    np.testing.assert_allclose(volume.direction, image.GetDirection(), atol=1e-6)
    flat = read_scan(write(sitk.GetImageFromArray(noise()[0]), tmp_path / name))
    np.testing.assert_array_equal(flat.voxels, noise()[:1])


@pytest.mark.parametrize("name", ["A.NII.GZ", "A.Nii.gz", "A.NRRD", "A.MHA"])
def test_upper_case_and_odd_names_are_read(tmp_path, name):
    path = write(as_image(noise()), tmp_path / name.lower())
    folder = tmp_path / os.fsdecode("病人 [1] 50%".encode() + b"\xe9")
    folder.mkdir()
    np.testing.assert_array_equal(read_scan(path.rename(folder / name)).voxels, noise())


@pytest.mark.parametrize("name", ["a.hdr", "a.img", "a.nhdr", "a.mhd"])
def test_a_header_depends_on_its_data_file(tmp_path, name):
    path = write(as_image(noise()), tmp_path / name)
    assert set(files_of(path)) == set(tmp_path.iterdir())
    files_of(path)[1].unlink()
    assert files_of(path) == [path]
    with pytest.raises(UnusableFile, match="the other is missing"):
        read_scan(path)


def test_a_folder_depends_on_its_visible_files_at_any_depth(tmp_path):
    folder = tmp_path / ".study"
    (folder / "b").mkdir(parents=True)
    (folder / "b" / "up").symlink_to(folder)
    for name in ("b/2", "a", ".DS_Store", "b/._2"):
        (folder / name).touch()
    assert files_of(folder) == [folder / "a", folder / "b" / "2"]


def test_listing_files_imports_nothing_heavy():
    code = "import sys, msiscreen.radiomics.files; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("error", [OSError(errno.EIO, "I/O error"), MemoryError()])
def test_a_failing_machine_is_not_blamed_on_the_file(tmp_path, monkeypatch, error):
    path = write(as_image(noise()), tmp_path / "a.nii.gz")

    def fail(*_):
        raise error

    monkeypatch.setattr(Path, "open", fail)
    with pytest.raises(type(error)):
        read_scan(path)
