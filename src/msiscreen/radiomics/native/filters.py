"""The image types of a parameter file, each as the images that it makes over a region's box."""

from collections.abc import Callable, Iterable

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array, grown, within
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.native.laplacian import laplacian
from msiscreen.radiomics.native.preprocessing import Region
from msiscreen.radiomics.native.wavelets import wavelet_bands

Filter = Callable[[Region, Settings], Iterable[Array | None]]


def _curve(function: Callable[[Array, float], Array]) -> Filter:
    """A function of each voxel and of the image's largest magnitude, which it maps to itself."""

    def apply(region: Region, options: Settings) -> list[Array]:
        peak = max(-float(region.voxels.min()), float(region.voxels.max()))
        return [function(region.voxels[region.box].astype(np.float64), peak)]

    return apply


def _gradient(region: Region, options: Settings) -> list[Array]:
    part = grown(region.box, 1, region.voxels.shape)
    image = sitk.GetImageFromArray(region.voxels[part])
    image.SetSpacing(region.spacing[::-1].tolist())
    slopes = sitk.GradientMagnitude(image, useImageSpacing=options["gradientUseSpacing"])
    return [sitk.GetArrayFromImage(slopes)[within(region.box, part)]]


FILTERS: dict[str, Filter] = {
    "Original": lambda region, options: [region.voxels[region.box]],
    "LoG": lambda region, options: (laplacian(region, sigma) for sigma in options["sigma"]),
    "Wavelet": wavelet_bands,
    "Square": _curve(lambda x, peak: (1 / np.sqrt(peak) * x) ** 2),
    "SquareRoot": _curve(lambda x, peak: np.sign(x) * np.sqrt(abs(x) * peak)),
    "Logarithm": _curve(
        lambda x, peak: np.sign(x) * np.log(abs(x) + 1) * (peak / np.log(peak + 1))
    ),
    "Exponential": _curve(lambda x, peak: np.exp(np.log(peak) / peak * x)),
    "Gradient": _gradient,
}
