"""Synthetic scans and masks, written as image files, DICOM series, RTSTRUCT and SEG."""

import highdicom
import numpy as np
import SimpleITK as sitk
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.sr.codedict import codes
from scipy.spatial.transform import Rotation

SHAPE = (7, 19, 23)
FRAME = "1.2.3.4"
OBLIQUE = tuple(Rotation.from_euler("xyz", [20, -15, 30], degrees=True).as_matrix().ravel())


def as_image(voxels, spacing=(0.8, 0.9, 2.5), origin=(-11.5, 20.25, 103.0), direction=OBLIQUE):
    image = sitk.GetImageFromArray(voxels, isVector=voxels.ndim == 4)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(direction)
    return image


def noise(dtype="int16", shape=SHAPE):
    return np.random.default_rng(0).uniform(0, 120, shape).astype(dtype)


def block():
    voxels = np.zeros(SHAPE, np.uint8)
    voxels[2:5, 4:12, 6:17] = 1
    return voxels


def write(image, path, compress=False):
    sitk.WriteImage(image, str(path), compress)
    return path


def assert_same(volume, image):
    np.testing.assert_array_equal(volume.voxels, sitk.GetArrayViewFromImage(image), strict=True)
    np.testing.assert_allclose(volume.spacing, image.GetSpacing(), rtol=1e-8)
    assert volume.origin == image.GetOrigin()
    assert volume.direction == image.GetDirection()


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def instance(kind, **values):
    dataset = item(**{"SOPClassUID": kind, "SOPInstanceUID": uid.generate_uid()} | values)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def decimal(numbers):
    return [f"{number:.8f}" for number in numbers]


def slices_of(image, number=1, **changes):
    voxels, axes = sitk.GetArrayFromImage(image), np.reshape(image.GetDirection(), (3, 3))
    shared = {
        **dict.fromkeys(["PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"], ""),
        **dict.fromkeys(["StudyID", "StudyDate", "StudyTime", "PatientID"], ""),
        "Modality": "CT",
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": f"1.2.3.5.{number}",
        "SeriesNumber": number,
        "FrameOfReferenceUID": FRAME,
        "ImageOrientationPatient": decimal(axes.T[:2].ravel()),
        "PixelSpacing": decimal(image.GetSpacing()[1::-1]),
        "SliceThickness": image.GetSpacing()[2],
        "Rows": voxels.shape[1],
        "Columns": voxels.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8 * voxels.itemsize,
        "BitsStored": 8 * voxels.itemsize,
        "HighBit": 8 * voxels.itemsize - 1,
        "PixelRepresentation": int(voxels.dtype.kind == "i"),
    }
    return [
        instance(
            uid.CTImageStorage,
            ImagePositionPatient=decimal(image.TransformIndexToPhysicalPoint((0, 0, z))),
            PixelData=plane.tobytes(),
            **shared | changes,
        )
        for z, plane in enumerate(voxels)
    ]


def write_series(slices, folder):
    """The files from the lowest slice to the highest. Their names run the other way."""
    return [save(one, folder / f"{99 - z}.dcm") for z, one in enumerate(slices)]


def rectangle(z, x=(5.5, 16.5), y=(3.5, 11.5)):
    """Corners as voxel indices. By default they enclose one slice of `block`."""
    return [(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)]


def rtstruct(image, rois, series=1, frame=FRAME):
    """`rois` gives each name's polygons, as continuous indices into `image`."""

    def contour(polygon):
        points = [image.TransformContinuousIndexToPhysicalPoint(corner) for corner in polygon]
        kind = "CLOSED_PLANAR" if len(points) > 1 else "POINT"
        return item(ContourGeometricType=kind, ContourData=decimal(np.ravel(points)))

    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=f"1.2.3.5.{series}")])
    return instance(
        uid.RTStructureSetStorage,
        ReferencedFrameOfReferenceSequence=[item(RTReferencedStudySequence=[study])],
        StructureSetROISequence=[
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
            for number, name in enumerate(rois, 1)
        ],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ContourSequence=[contour(one) for one in polygons])
            for number, polygons in enumerate(rois.values(), 1)
        ],
    )


def segmentation(slices, segments, kind="BINARY"):
    """A SEG made by highdicom, from each name's voxels."""
    tissue = codes.SCT.Tissue
    return highdicom.seg.Segmentation(
        slices,
        np.stack(list(segments.values()), axis=-1),
        kind,
        [
            highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL")
            for number, name in enumerate(segments, 1)
        ],
        uid.generate_uid(),
        99,
        uid.generate_uid(),
        1,
        *["synthetic"] * 4,
    )
