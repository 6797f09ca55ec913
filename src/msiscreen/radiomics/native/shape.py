"""Morphological features of a region (IBSI 3.1)."""

import math

import numpy as np

from msiscreen.radiomics.native.boxes import Array
from msiscreen.radiomics.native.compiling import kernel
from msiscreen.radiomics.native.grey_levels import Features
from msiscreen.radiomics.native.mesh import mesh_area_and_volume


def shape_features(outline: Array, spacing: Array) -> Features:
    padded = np.pad(outline, 1)
    area, volume = mesh_area_and_volume(padded, spacing)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area
    least, minor, major = _axis_lengths(np.argwhere(padded) * spacing)
    vertices = _vertices(padded)
    outermost = [_ends_of_lines(vertices, axis) for axis in range(3)]

    def diameter(plane: int | None) -> float:
        """Both ends of the longest chord are outermost along every axis that it may follow."""
        axes = [axis for axis in range(3) if axis != plane]
        ends = vertices[np.logical_and.reduce([outermost[axis] for axis in axes])]
        planes = np.zeros(len(ends), np.int64) if plane is None else ends[:, plane]
        order = planes.argsort()
        return _longest_chord(np.ascontiguousarray((ends[order] * spacing / 2).T), planes[order])

    return {
        "MeshVolume": volume,
        "VoxelVolume": np.count_nonzero(outline) * spacing.prod(),
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "Sphericity": sphericity,
        "SphericalDisproportion": 1 / sphericity,
        "Compactness1": volume / math.sqrt(math.pi * area**3),
        "Compactness2": sphericity**3,
        "MajorAxisLength": major,
        "MinorAxisLength": minor,
        "LeastAxisLength": least,
        "Elongation": minor / major,
        "Flatness": least / major,
        "Maximum3DDiameter": diameter(None),
        "Maximum2DDiameterSlice": diameter(0),
        "Maximum2DDiameterColumn": diameter(1),
        "Maximum2DDiameterRow": diameter(2),
    }


def _axis_lengths(centres: Array) -> Array:
    """From the covariance of positions. The general solver rounds a flat axis as PyRadiomics'."""
    scaled = (centres - centres.mean(axis=0)) / math.sqrt(len(centres))
    variances = np.linalg.eigvals(scaled.T.copy() @ scaled).real
    return np.asarray(4 * np.sqrt(np.sort(variances).clip(0)))


def _vertices(padded: Array) -> Array:
    """The mesh's vertices in half voxels: midway between each voxel and an outside neighbour."""
    halves = np.eye(3, dtype=np.int64)
    return np.vstack([2 * np.argwhere(np.diff(padded, axis=k)) + halves[k] for k in range(3)])


def _ends_of_lines(vertices: Array, axis: int) -> Array:
    """Which vertices are the first or the last on their line along an axis."""
    along, (u, v) = vertices[:, axis], np.delete(vertices, axis, axis=1).T
    line = u * (v.max() + 1) + v
    first, last = np.full(line.max() + 1, along.max()), np.zeros(line.max() + 1, np.int64)
    np.minimum.at(first, line, along)
    np.maximum.at(last, line, along)
    return np.asarray((along == first[line]) | (along == last[line]))


@kernel("f8(f8[:, ::1], i8[::1])")
def _longest_chord(points: Array, planes: Array) -> float:
    """The greatest distance between two points of one plane. The points are sorted by plane."""
    z, y, x = points[0], points[1], points[2]
    farthest = np.zeros(len(planes))
    start = 0
    for i in range(len(planes)):
        if planes[i] != planes[start]:
            start = i
        for j in range(np.uint64(start), np.uint64(i)):
            square = (z[i] - z[j]) ** 2 + (y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2
            farthest[j] = max(farthest[j], square)
    return math.sqrt(farthest.max())
