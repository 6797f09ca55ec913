"""Synthetic scans with masks."""

import os

import numpy as np
import SimpleITK as sitk

# Modality, voxels and spacing in x, y and z, and the tumour's millilitres.
SYNTHETIC = {
    "tiny-ct": ("ct", (48, 48, 16), (1.0, 1.0, 3.0), 4),
    "small-ct": ("ct", (96, 96, 32), (0.8, 0.8, 2.5), 50),
    "full-mri": ("mri", (512, 512, 30), (0.4, 0.4, 4.0), 40),
    "full-ct": ("ct", (512, 512, 200), (0.75, 0.75, 2.0), 40),
    "full-ct-large-tumour": ("ct", (512, 512, 200), (0.75, 0.75, 2.0), 200),
    "thin-slice-ct": ("ct", (512, 512, 500), (0.75, 0.75, 1.0), 40),
}


def write_case(name, folder):
    """A noisy body with a lobed, mottled tumour, as 16-bit NIfTI."""
    modality, size, spacing, millilitres = SYNTHETIC[name]
    rng = np.random.default_rng(0)
    air, tissue, noise = (-1000, 40, 15) if modality == "ct" else (30, 400, 25)
    radius = (millilitres * 1000 * 3 / (4 * np.pi)) ** (1 / 3)
    x, y, depths = ((np.arange(n) - n / 2) * step for n, step in zip(size, spacing, strict=True))
    x, y = x[None, :], y[:, None]
    body = np.where(np.hypot(x, 1.3 * y) < max(0.9 * x.max(), 2 * radius), tissue, air)
    image, mask = np.empty(size[::-1], np.int16), np.empty(size[::-1], np.uint8)
    for k, z in enumerate(depths):
        mottle = np.sin(x / 4 + 1) * np.sin(y / 5 + 2) * np.cos(z / 6)
        mask[k] = np.sqrt(x**2 + y**2 + z**2) < radius * (1 + 0.15 * mottle)
        image[k] = body + noise * (rng.standard_normal(body.shape) + mask[k] * (3 + 3 * mottle))
    paths = folder / "image.nii.gz", folder / "mask.nii.gz"
    for voxels, path in zip((image, mask), paths, strict=True):
        written = sitk.GetImageFromArray(voxels)
        written.SetSpacing(spacing)
        sitk.WriteImage(written, path, compressionLevel=1)
    return modality, *paths


def write_study(case, folder, patients):
    """The patients share one scan, but each has a mask of its own, so no result is reused."""
    modality, image, mask = write_case(case, folder)
    first = sitk.ReadImage(mask)
    voxels = sitk.GetArrayFromImage(first)
    inside = np.flatnonzero(voxels)
    for number in range(patients):
        (own := folder / f"P{number:04}").mkdir()
        os.link(image, own / "image.nii.gz")
        voxels.flat[inside[number]] = 0
        (written := sitk.GetImageFromArray(voxels)).CopyInformation(first)
        sitk.WriteImage(written, own / "mask.nii.gz", compressionLevel=1)
    rows = "".join(f"P{number:04},{number % 2}\n" for number in range(patients))
    (folder / "patients.csv").write_text("patient,y\n" + rows)
    return modality
