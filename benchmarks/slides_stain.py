"""Macenko's normalisation: msiscreen against torchstain, on real tiles and one core.

python benchmarks/slides_stain.py
"""

import json
import sys
import time

import cv2
import numpy as np
from slides_peers import DATA, run_worker

from msiscreen.slides import stain

TILES = 256
SLIDE_SAMPLE = 32
MOST_DEGREES = 1.0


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


def rate(work, count):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return count / min(seconds)


def agreement(images):
    """For each image, the larger angle between the two tools' stains and the mean difference."""
    (peer, _), (fitted, _) = torchstain_with("numpy"), torchstain_with("numpy")
    for image in images:
        fitted.fit(image)
        normalise = stain.estimate("macenko", image[None])
        cosines = (np.array(normalise.estimate["stains"]) * fitted.HERef.T).sum(axis=1)
        theirs = peer.normalize(image, stains=False)[0]
        difference = np.abs(normalise(image[None])[0].astype(int) - theirs).mean()
        yield np.degrees(np.arccos(cosines.clip(max=1))).max(), difference


def work():
    cv2.setNumThreads(1)
    files = sorted((DATA / "he_tiles" / "tcga").glob("*/*.jpg"))[:TILES]
    tiles = np.stack([cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files])
    rates = {
        "msiscreen, estimated for the slide": rate(lambda: ours(tiles, SLIDE_SAMPLE), TILES),
        "msiscreen, estimated for each tile": rate(lambda: ours(tiles, 1), TILES),
    }
    # torchstain estimates anew for each image, so tiles share an estimate only when stacked.
    samples = tiles.reshape(-1, SLIDE_SAMPLE * tiles.shape[1], *tiles.shape[2:])
    for backend in ("torch", "numpy"):
        peer, prepare = torchstain_with(backend)
        for name, images in (("each tile", tiles[:64]), ("stacked tiles", samples[:2])):
            given = [prepare(image) for image in images]
            rates[f"torchstain ({backend}), {name}"] = rate(
                lambda p=peer, g=given: [p.normalize(image, stains=False) for image in g], 64
            )
    worst = {
        "single tiles": np.max(list(agreement(tiles[:64])), axis=0).tolist(),
        f"samples of {SLIDE_SAMPLE} tiles": np.max(list(agreement(samples)), axis=0).tolist(),
    }
    print(json.dumps({"rates": rates, "worst": worst}))


def main():
    found = run_worker("torchstain", "slides_stain.py", "--worker")
    fastest = max(value for name, value in found["rates"].items() if name.startswith("torchstain"))
    for name, value in found["rates"].items():
        print(f"{name:38}{value:7.0f} tiles a CPU second {value / fastest:6.1f}x")
    for name, (degrees, difference) in found["worst"].items():
        print(f"On {name}, at worst: stains {degrees:.2f}° apart, pixels {difference:.2f} of 255")
        assert degrees < MOST_DEGREES


if __name__ == "__main__":
    work() if "--worker" in sys.argv else main()
