"""PyRadiomics' names for features, filtered images and the columns that they make."""

import itertools
from typing import Any

Settings = dict[str, Any]


def _words(text: str) -> list[str]:
    return text.split()


FEATURES = {
    "shape": _words(
        """Elongation Flatness LeastAxisLength MajorAxisLength Maximum2DDiameterColumn
        Maximum2DDiameterRow Maximum2DDiameterSlice Maximum3DDiameter MeshVolume MinorAxisLength
        Sphericity SurfaceArea SurfaceVolumeRatio VoxelVolume"""
    ),
    "shape2D": _words(
        """Elongation MajorAxisLength MaximumDiameter MeshSurface MinorAxisLength Perimeter
        PerimeterSurfaceRatio PixelSurface Sphericity"""
    ),
    "firstorder": _words(
        """10Percentile 90Percentile Energy Entropy InterquartileRange Kurtosis Maximum
        MeanAbsoluteDeviation Mean Median Minimum Range RobustMeanAbsoluteDeviation
        RootMeanSquared Skewness TotalEnergy Uniformity Variance"""
    ),
    "glcm": _words(
        """Autocorrelation ClusterProminence ClusterShade ClusterTendency Contrast Correlation
        DifferenceAverage DifferenceEntropy DifferenceVariance Id Idm Idmn Idn Imc1 Imc2
        InverseVariance JointAverage JointEnergy JointEntropy MCC MaximumProbability SumAverage
        SumEntropy SumSquares"""
    ),
    "gldm": _words(
        """DependenceEntropy DependenceNonUniformity DependenceNonUniformityNormalized
        DependenceVariance GrayLevelNonUniformity GrayLevelVariance HighGrayLevelEmphasis
        LargeDependenceEmphasis LargeDependenceHighGrayLevelEmphasis
        LargeDependenceLowGrayLevelEmphasis LowGrayLevelEmphasis SmallDependenceEmphasis
        SmallDependenceHighGrayLevelEmphasis SmallDependenceLowGrayLevelEmphasis"""
    ),
    "glrlm": _words(
        """GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance
        HighGrayLevelRunEmphasis LongRunEmphasis LongRunHighGrayLevelEmphasis
        LongRunLowGrayLevelEmphasis LowGrayLevelRunEmphasis RunEntropy RunLengthNonUniformity
        RunLengthNonUniformityNormalized RunPercentage RunVariance ShortRunEmphasis
        ShortRunHighGrayLevelEmphasis ShortRunLowGrayLevelEmphasis"""
    ),
    "glszm": _words(
        """GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance
        HighGrayLevelZoneEmphasis LargeAreaEmphasis LargeAreaHighGrayLevelEmphasis
        LargeAreaLowGrayLevelEmphasis LowGrayLevelZoneEmphasis SizeZoneNonUniformity
        SizeZoneNonUniformityNormalized SmallAreaEmphasis SmallAreaHighGrayLevelEmphasis
        SmallAreaLowGrayLevelEmphasis ZoneEntropy ZonePercentage ZoneVariance"""
    ),
    "ngtdm": _words("Busyness Coarseness Complexity Contrast Strength"),
}

# Computed only where a parameter file names them.
OPTIONAL = {
    "shape": ["Compactness1", "Compactness2", "SphericalDisproportion"],
    "shape2D": ["SphericalDisproportion"],
    "firstorder": ["StandardDeviation"],
}

# A parameter file may name these, but they repeat other features and make no column.
WITHDRAWN = {
    "glcm": ["Dissimilarity", "Homogeneity1", "Homogeneity2", "SumVariance"],
    "gldm": ["DependencePercentage", "GrayLevelNonUniformityNormalized"],
}

IMAGE_TYPES = _words(
    "Original LoG Wavelet Square SquareRoot Logarithm Exponential Gradient LBP2D LBP3D"
)


def image_options(settings: Settings) -> dict[str, Settings]:
    """For each image type, the general settings with its own laid over them."""
    return {kind: settings["setting"] | own for kind, own in settings["imageType"].items()}


def image_names(kind: str, options: Settings) -> list[str]:
    """The column prefix of each image that an image type makes."""
    if kind == "LoG":
        return [f"log-sigma-{sigma}-mm-3D".replace(".", "-") for sigma in options["sigma"]]
    if kind == "Wavelet":
        axes = 2 if options["force2D"] else 3
        smooth, *details = ("".join(band) for band in itertools.product("LH", repeat=axes))
        stems = ["wavelet"] + [f"wavelet{level}" for level in range(2, options["level"] + 1)]
        return [f"{stem}-{band}" for stem in stems for band in details] + [f"{stems[-1]}-{smooth}"]
    if kind == "LBP2D":
        return ["lbp-2D"]
    if kind == "LBP3D":
        return [f"lbp-3D-m{level + 1}" for level in range(options["lbp3DLevels"])] + ["lbp-3D-k"]
    return [kind.lower()]


def column_names(settings: Settings) -> list[str]:
    """Every column that resolved settings give, in PyRadiomics' order."""
    chosen = settings["featureClass"]
    shapes = [family for family in ("shape", "shape2D") if family in chosen]
    columns = [f"original_{family}_{name}" for family in shapes for name in chosen[family]]
    others = [f"{family}_{n}" for family in chosen if family not in shapes for n in chosen[family]]
    for kind, options in image_options(settings).items():
        columns += [f"{image}_{name}" for image in image_names(kind, options) for name in others]
    return columns
