"""A scan or a mask, placed in the patient's space."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Volume:
    """Voxels indexed [z, y, x] in the file's own type and orientation, with ITK's geometry.

    `spacing` and `origin` are (x, y, z) in LPS millimetres. `direction` is the 3 × 3 matrix, row
    by row, whose columns are the x, y and z axes.
    """

    voxels: NDArray[Any]
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]
