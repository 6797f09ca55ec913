"""Slide to stored tiles, against the fastest of OpenSlide, TIAToolbox and LazySlide."""

from dataclasses import replace

import cv2
import harness
import numpy as np
import openslide
from inputs.slide import assemble
from sides.tiles import SIZE

from msiscreen.study.bags import read_coords, read_items, read_notes

LAZYSLIDE = ["lazyslide==0.13.0", "fastslide==0.8.1"]
PEERS = {
    "OpenSlide": None,
    "TIAToolbox": ["tiatoolbox==2.1.3"],
    "LazySlide": LAZYSLIDE,
    "LazySlide with fastslide": LAZYSLIDE,
}
MOST_DIFFERENCE = 8  # of 255


def tiled(tool, jobs, folder):
    """A job is a slide, its microns a pixel and the most tiles. Gives each time with its bag."""
    given = [(*job, folder / f"{tool}-{at}.h5") for at, job in enumerate(jobs)]
    found = harness.call("sides.tiles:measure", tool, given, peer=PEERS.get(tool), threads=1).value
    return [(done, job[-1]) for done, job in zip(found, given, strict=True)]


def difference(slide, bag):
    """Mean absolute difference of some stored tiles from OpenSlide's level 0 at their places."""
    side, coords, differences = read_notes(bag)["side"], read_coords(bag), []
    with openslide.OpenSlide(slide) as opened:
        for index in np.linspace(0, len(coords) - 1, 8, dtype=int).tolist():
            region = np.asarray(opened.read_region(coords[index].tolist(), 0, (side, side)))
            truth = cv2.resize(region[..., :3], (SIZE, SIZE), interpolation=cv2.INTER_AREA)
            differences.append(cv2.absdiff(truth, read_items(bag, index)).mean())
    return float(np.mean(differences))


def rows(folder, large):
    jobs = {
        "a small real slide, JPEG": (harness.DATA / "wsi" / "CMU-1-Small-Region.svs", 0.499, None),
        # This file states no resolution, so every tool is told the same one.
        "a small real slide, JPEG 2000": (
            harness.DATA / "wsi" / "TCGA-CR-7395-01A-01-TS1.svs",
            0.5,
            None,
        ),
    }
    for power, mpp in (("40x", 0.25), ("20x", 0.5)):
        assemble(slide := folder / f"{power}.svs", mpp)
        jobs[f"{power}, 300 tiles"] = (slide, mpp, 300)
        if large:
            jobs[f"{power}, all tiles"] = (slide, mpp, None)
    found = {tool: tiled(tool, jobs.values(), folder) for tool in ["msiscreen", *PEERS]}
    for at, (title, (slide, *_)) in enumerate(jobs.items()):
        ours, bag = found["msiscreen"][at]
        # The tools find a little more or less tissue, so times are for our number of tiles.
        peers = {
            tool: replace(done, seconds=done.seconds * ours.value / done.value)
            for tool in PEERS
            for done in [found[tool][at][0]]
        }
        fastest = min(peers, key=lambda tool: peers[tool].seconds)
        answers = harness.agree("mean grey levels", difference(slide, bag), 0, MOST_DIFFERENCE)
        yield harness.Row(title, "library", fastest, peers[fastest], ours, 2, answers)


if __name__ == "__main__":
    harness.main(rows)
