"""The area and volume of a region's marching cubes mesh (Lorensen and Cline, 1987)."""

from functools import cache

import numpy as np

from msiscreen.radiomics.native.boxes import Array

# The triangles of a cube, by which of its corners are inside: bit 4z + 2y + x. Each hex digit is
# the middle of an edge: 4 × its axis, plus its two other coordinates as bits. A bent polygon can
# be cut in several ways; these are the cuts that give PyRadiomics' areas and volumes. Cases 128
# to 255 are the complements, with the same triangles facing the other way.
TRIANGLES = """
- 480 185 450510 294 290980 185294 291951210 593 480593 183893 490930310 234354 230350580
182842123 230310 0a6 4868a6 0a6185 1a5a65645 0a6294 29698a9a6 0a6185294 1a5a65625295 0a6593
5934868a6 0a6183893 1a3a64a43493 0a6234354 2363565868a6 0a6182842123 1a2a62123 7a1 4807a1 7a5a85
4574707a0 7a1294 2909807a1 2947a5a85 2909579707a0 7a1593 4807a1593 7a3a89a93 4909303707a0
7a1234354 2303505807a1 2343747a4a84 2303707a0 016176 764741481 086856576 456576 016176294
761621291981 086856576294 296956576 016176593 764741481593 086893836376 764743493 016176234354
768628238358781 086842823837876 236376 6b2 6b0b28248b80 1856b2 6b0b24b45b51b10 6b4b94 6b0b98b80
18414616b1b9195 6b0b95b50510 6b5b35652592 6b0b30350580492 1868969261636b3 6b0b30310492 5465636b3
6b0b30350580 1838468636b3 6b0b30310 0a2ab2 4828ab8b2 08505251a5ab5b2 1a5ab2a25245 0a4ab9a94
ab8b98 0841a5ab9a95 1a5ab9a95 0a5ab5b35052592 4925838ab8b3 0828921a3ab3 1a3ab3492 0a4ab3a34354
5838ab8b3 0841a3ab3 1a3ab3 7b1b212616a1 6a07b1b21241481 6a2a828525727b2 6a04574727b2
7b1b919414616a1 6a07b1b98b81 6a4a847b5b95 6a07b5b95 5919212616a17b3 6a05814927b3 6a2a89a927b3
6a04927b3 5465616a17b3 6a05817b3 7b36a4a84 6a07b3 0121727b2 7b1b21241481 0828578727b2 4574727b2
0141747b4b94 7b1b98b81 0847b5b95 7b5b95 0121525927b3 5814927b3 0828927b3 4927b3 0141547b3 5817b3
0847b3 7b3
"""


def mesh_area_and_volume(padded: Array, spacing: Array) -> tuple[float, float]:
    """For a mask with one empty voxel on each side."""
    cases: Array = padded.view(np.uint8)
    cases = cases[:, :, :-1] | cases[:, :, 1:] << 1
    cases = cases[:, :-1] | cases[:, 1:] << 2
    cases = cases[:-1] | cases[1:] << 4
    cut = (cases != 0) & (cases != 255)
    cubes, found = np.argwhere(cut), cases[cut]

    normals, cones = _faces()
    scale = spacing.prod()
    areas = np.linalg.norm(normals * (scale / spacing), axis=2).sum(axis=1) / 2
    # Six times the signed cone from the origin to a triangle moved by p is det(a, b, c) + p · n.
    volume = cones[found].sum() + (cubes * normals.sum(axis=1)[found]).sum()
    return float(areas[found].sum()), float(volume * scale / 6)


@cache
def _faces() -> tuple[Array, Array]:
    """For each case in a unit cube: its triangles' normals, and the sum of their determinants."""
    middles = [np.insert([edge >> 1 & 1, float(edge & 1)], edge // 4, 0.5) for edge in range(12)]
    points = np.zeros((128, 15, 3))
    for case, edges in enumerate(TRIANGLES.split()[1:], start=1):
        points[case, : len(edges)] = [middles[int(edge, 16)] for edge in edges]
    a, b, c = (points[:, corner::3] for corner in range(3))
    normals, cones = np.cross(b - a, c - a), (np.cross(a, b) * c).sum(axis=(1, 2))
    return np.r_[normals, -normals[::-1]], np.r_[cones, -cones[::-1]]
