"""Macenko's normalisation of real tiles, by msiscreen and by torchstain."""

import cv2
import numpy as np
from harness import DATA, timed

from msiscreen.slides import stain

TILES, SLIDE_SAMPLE = 128, 32


def ours(tiles, sample):
    """Estimates from `sample` tiles and normalises each batch of 32, or does both for each tile."""
    if sample == 1:
        return [stain.estimate("macenko", tile[None])(tile[None]) for tile in tiles][-1]
    normalise = stain.estimate("macenko", tiles[:sample])
    return [normalise(tiles[start : start + 32]) for start in range(0, len(tiles), 32)][-1]


def torchstain_with(backend):
    import torch
    from torchstain import normalizers

    torch.set_num_threads(1)
    peer = normalizers.MacenkoNormalizer(backend=backend)
    reference = stain.default_reference("macenko")
    array = torch.tensor if backend == "torch" else np.array
    peer.HERef, peer.maxCRef = array(reference["stains"]).T, array(reference["concentrations"])

    def prepare(tile):
        return torch.from_numpy(tile).permute(2, 0, 1) if backend == "torch" else tile

    return peer, prepare


def angles(images):
    """For each image, the larger angle between the two tools' stains."""
    fitted, _ = torchstain_with("numpy")
    for image in images:
        fitted.fit(image)
        normalise = stain.estimate("macenko", image[None])
        cosines = (np.array(normalise.estimate["stains"]) * fitted.HERef.T).sum(axis=1)
        yield np.degrees(np.arccos(cosines.clip(max=1))).max()


def measure():
    """torchstain's best time, and our time and angles by what stains are estimated for."""
    cv2.setNumThreads(1)
    files = sorted((DATA / "he_tiles" / "tcga").glob("*/*.jpg"))[:TILES]
    tiles = np.stack([cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files])
    # torchstain estimates anew for each image, so tiles share an estimate only when stacked.
    stacks = tiles.reshape(-1, SLIDE_SAMPLE * tiles.shape[1], *tiles.shape[2:])
    theirs = [
        timed(
            lambda peer=peer, given=given: len(
                [peer.normalize(one, stains=False) for one in given]
            ),
            2,
        )
        for peer, prepare in map(torchstain_with, ("torch", "numpy"))
        for given in ([*map(prepare, tiles)], [*map(prepare, stacks)])
    ]
    own = {
        "the slide": (timed(lambda: ours(tiles, SLIDE_SAMPLE), 3), list(angles(stacks))),
        "each tile": (timed(lambda: ours(tiles, 1), 3), list(angles(tiles[:64]))),
    }
    return min(theirs, key=lambda found: found.seconds), own
