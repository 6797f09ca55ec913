"""A small picture of a mask's outline over its scan, for checking by eye."""

import cv2
import numpy as np

from msiscreen.radiomics.native.boxes import bounding_box
from msiscreen.radiomics.volume import Volume

SIDE = 256  # pixels
NARROWEST_VIEW = 120.0  # mm, so that a small tumour is seen among its neighbours
OUTLINE = (0, 200, 255)  # blue, green, red
# By the patient's axis across the slice: the LPS directions of the picture's down and right.
_VIEWS = {0: ((0, 0, -1), (0, 1, 0)), 1: ((0, 0, -1), (1, 0, 0)), 2: ((0, 1, 0), (1, 0, 0))}


def draw_overlay(image: Volume, mask: Volume) -> bytes:
    """A PNG of the slice where the mask is largest, as a radiologist would view it.

    Axial slices have the front at the top and the patient's left on the right. Others have the
    head at the top. The slices are those of the thickest axis, or axial where voxels are cubes.
    """
    box = bounding_box(mask.voxels)
    spacing = np.array(image.spacing[::-1])
    directions = np.reshape(image.direction, (3, 3)).T[::-1]  # one row for each array axis
    thickness = np.where(np.array(mask.voxels.shape) == 1, np.inf, spacing)
    across = int((thickness * (1 + 0.5 * np.abs(directions[:, 2]))).argmax())
    plane = [axis for axis in range(3) if axis != across]
    index = box[across].start + int(np.count_nonzero(mask.voxels[box], axis=tuple(plane)).argmax())

    down, right = _VIEWS[int(np.abs(directions[across]).argmax())]
    rows, columns = sorted(plane, key=lambda axis: -abs(directions[axis] @ down))
    width = max(NARROWEST_VIEW, *(2 * (box[a].stop - box[a].start) * spacing[a] for a in plane))
    view = [slice(index, index + 1)] * 3
    for axis in plane:
        length = min(round(width / spacing[axis]), mask.voxels.shape[axis])
        start = (box[axis].start + box[axis].stop - length) // 2
        start = min(max(start, 0), mask.voxels.shape[axis] - length)
        view[axis] = slice(start, start + max(length, 1))
    flips = [1 if directions[a] @ way >= 0 else -1 for a, way in ((rows, down), (columns, right))]
    grey, inside = (
        volume.voxels[tuple(view)].transpose(across, rows, columns)[0, :: flips[0], :: flips[1]]
        for volume in (image, mask)
    )

    # The window is the tumour's own range, widened: CT and MRI need no settings of their own.
    grey = np.nan_to_num(grey.astype(np.float32), posinf=0, neginf=0)
    low, high = np.percentile(grey[inside > 0], [5, 95])
    margin = 2 * (high - low) or float(np.ptp(grey)) or 1.0
    low, high = max(low - margin, grey.min()), min(high + margin, grey.max())
    grey = np.clip((grey - low) * 255 / ((high - low) or 1.0), 0, 255).astype(np.uint8)

    extent = np.array(grey.shape) * spacing[[rows, columns]]
    size = np.maximum(np.rint(extent * SIDE / extent.max()), 1).astype(int)[::-1].tolist()
    picture = cv2.cvtColor(cv2.resize(grey, size) & 0xF8, cv2.COLOR_GRAY2BGR)  # 32 greys pack well
    region = cv2.resize(inside.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    contours, _ = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, contours, -1, OUTLINE)
    packing = [cv2.IMWRITE_PNG_COMPRESSION, 4, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    return cv2.imencode(".png", picture, packing)[1].tobytes()
