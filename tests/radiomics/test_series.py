"""DICOM series, against SimpleITK's own reading."""

import errno
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from shared_data import DATA, needs_shared
from synthetic_scans import as_image, assert_same, item, noise, save, slices_of, write_series

from msiscreen.radiomics.case import read_scan
from msiscreen.study.errors import UnusableFile


@needs_shared
@pytest.mark.parametrize("name", ["ibsi/ct_phantom", "sarcoma_mri", "liver_ct_seg"])
def test_a_public_series_reads_as_in_simpleitk(name):
    folder = DATA / "radiology" / name
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder / "dicom"))
    assert_same(read_scan(folder), sitk.ReadImage(files))


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"RescaleSlope": 1, "RescaleIntercept": -1024},
        {"RescaleSlope": 2, "RescaleIntercept": 3, "BitsStored": 12, "HighBit": 11},
        {"RescaleSlope": 0.37, "RescaleIntercept": -0.5},
        {"PhotometricInterpretation": "MONOCHROME1"},
        {"SOPClassUID": uid.MRImageStorage, "Modality": "MR", "SpacingBetweenSlices": -2.5},
        {"SOPClassUID": uid.MRImageStorage, "RescaleSlope": 1.5, "RescaleIntercept": 0},
    ],
)
def test_stored_values_are_scaled_as_in_simpleitk(tmp_path, dtype, changes):
    voxels = np.random.default_rng(0).integers(0, 1 << 16, (4, 6, 5)).astype(dtype)
    voxels[0] = 0  # the first slice is no evidence of how the others unpack
    files = write_series(slices_of(as_image(voxels), **changes), tmp_path)
    assert_same(read_scan(tmp_path), sitk.ReadImage([str(file) for file in files]))


@pytest.mark.parametrize(
    "syntax",
    [
        uid.RLELossless,
        uid.JPEGLSLossless,
        uid.DeflatedExplicitVRLittleEndian,
        uid.ImplicitVRLittleEndian,
    ],
)
def test_each_transfer_syntax_is_read_and_its_truncation_noticed(tmp_path, syntax):
    slices = slices_of(as_image(noise("uint16", (3, 40, 40))))
    for one in slices:
        if syntax.is_compressed:
            one.compress(syntax)
        one.file_meta.TransferSyntaxUID = syntax
    last = write_series(slices, tmp_path)[-1]
    np.testing.assert_array_equal(read_scan(tmp_path).voxels, noise("uint16", (3, 40, 40)))
    last.write_bytes(last.read_bytes()[:-100])
    with pytest.raises(UnusableFile, match="damaged"):
        read_scan(tmp_path)


def test_slices_with_their_own_scaling_keep_their_fractions(tmp_path):
    slices = slices_of(as_image(noise()), RescaleSlope=1, RescaleIntercept=0)
    slices[3].RescaleSlope = 0.5
    write_series(slices, tmp_path)
    slopes = np.array([1, 1, 1, 0.5, 1, 1, 1])[:, None, None]
    np.testing.assert_array_equal(read_scan(tmp_path).voxels, noise() * slopes)


@pytest.mark.parametrize("way", [1, -1])
def test_a_multi_frame_image_reads_as_in_simpleitk(tmp_path, way):
    slices = slices_of(as_image(noise()))
    image = slices[0]
    image.SOPClassUID = uid.EnhancedCTImageStorage
    image.NumberOfFrames, image.PixelData = len(slices), noise()[::way].tobytes()
    image.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)])
        for one in slices[::way]
    ]
    orientation = item(ImageOrientationPatient=image.ImageOrientationPatient)
    image.SharedFunctionalGroupsSequence = [
        item(
            PlaneOrientationSequence=[orientation],
            PixelMeasuresSequence=[item(PixelSpacing=image.PixelSpacing, SliceThickness=2.5)],
        )
    ]
    del image.ImagePositionPatient, image.ImageOrientationPatient, image.PixelSpacing
    path = save(image, tmp_path / "enhanced.dcm")
    assert_same(read_scan(path), sitk.ReadImage(str(path)))


def test_clutter_around_a_series_changes_nothing(tmp_path):
    files = write_series(slices_of(as_image(noise())), tmp_path / "Müller [CT]" / "SE 1")
    scout = slices_of(as_image(noise()[:1]), 2, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    write_series(scout, tmp_path / "scout")
    shutil.copy(files[2], tmp_path / "copy of a slice.DCM")
    files[0].rename(tmp_path / "IM0001")
    bare = pydicom.dcmread(files[1])
    bare.preamble = None
    bare.save_as(files[1])
    for name in (".DS_Store", "._97.dcm", "notes.txt"):
        (tmp_path / name).write_text("no image")
    np.testing.assert_array_equal(read_scan(tmp_path).voxels, noise())


def test_one_of_several_series_is_chosen_by_description_number_or_uid(tmp_path):
    for number, name in ((1, "Arterial"), (2, "Venous")):
        slices = slices_of(as_image(noise() + number), number, SeriesDescription=name)
        write_series(slices, tmp_path / name)
    for wanted in ("venous", "2", "1.2.3.5.2"):
        np.testing.assert_array_equal(read_scan(tmp_path, series=wanted).voxels, noise() + 2)
    with pytest.raises(UnusableFile, match=r"2 series.*Arterial.*Venous"):
        read_scan(tmp_path)
    with pytest.raises(UnusableFile, match=r"no series 'delayed'.*Arterial"):
        read_scan(tmp_path, series="delayed")


def tilt(slices):
    for z, one in enumerate(slices):
        one.ImagePositionPatient[1] += z


def change_all(**values):
    return lambda slices: [one.update(values) for one in slices]


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda slices: slices.pop(3), "missing or unevenly spaced"),
        (lambda slices: slices.extend(slices_of(as_image(noise() + 1))), "7 of the series' 14"),
        (lambda slices: slices[2].update({"PixelSpacing": [2, 2]}), "differ in size"),
        (lambda slices: slices[2].update({"PixelData": bytes(10)}), "damaged"),
        (lambda slices: slices.clear(), "no DICOM slices"),
        (tilt, "tilted gantry"),
        (change_all(Rows=60000, Columns=60000), "the limit"),
        (change_all(SamplesPerPixel=3, PhotometricInterpretation="RGB"), "colour"),
    ],
)
def test_a_series_that_is_no_volume_is_a_problem(tmp_path, spoil, problem):
    slices = slices_of(as_image(noise()))
    spoil(slices)
    write_series(slices, tmp_path)
    with pytest.raises(UnusableFile, match=problem):
        read_scan(tmp_path)


def test_an_end_slice_cut_anywhere_is_never_left_out_in_silence(tmp_path):
    last = write_series(slices_of(as_image(noise()[:2])), tmp_path)[-1]
    content = last.read_bytes()
    for length in [*range(0, 1000, 5), len(content) - 1]:
        last.write_bytes(content[:length])
        with pytest.raises(UnusableFile, match="damaged"):
            read_scan(tmp_path)


def test_a_disk_error_that_the_parser_disguises_is_still_raised(tmp_path, monkeypatch):
    write_series(slices_of(as_image(noise())), tmp_path)

    def fail(*_, **__):
        try:
            raise OSError(errno.EIO, "I/O error")
        except OSError as error:
            raise ValueError("no tag to read") from error

    monkeypatch.setattr(pydicom, "dcmread", fail)
    with pytest.raises(OSError, match="I/O error"):
        read_scan(tmp_path)
