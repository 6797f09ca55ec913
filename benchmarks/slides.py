"""Slide to stored tiles: msiscreen against OpenSlide, TIAToolbox and LazySlide, on one core.

python benchmarks/slides.py [--tools NAME ...]
"""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
import openslide
from slides_assemble import assemble
from slides_peers import DATA, run_worker
from slides_tools import MICRONS, SIZE, TOOLS

from msiscreen.study.bags import read_coords, read_items, read_notes

MOST_DIFFERENCE = 8  # of 255


def make_jobs(folder: Path) -> dict[str, dict]:
    jobs = {
        "CMU-1, JPEG": (DATA / "wsi" / "CMU-1-Small-Region.svs", 0.499, None),
        # This file states no resolution, so every tool is told the same one.
        "TCGA, JPEG 2000": (DATA / "wsi" / "TCGA-CR-7395-01A-01-TS1.svs", 0.5, None),
    }
    for power, mpp in (("40x", 0.25), ("20x", 0.5)):
        slide = folder / f"{power}.svs"
        assemble(slide, mpp)
        jobs[f"{power}, all tiles"] = (slide, mpp, None)
        jobs[f"{power}, 500 tiles"] = (slide, mpp, 500)
    return {
        name: {"slide": str(slide), "mpp": mpp, "most": most, "bag": str(folder / f"{number}.h5")}
        for number, (name, (slide, mpp, most)) in enumerate(jobs.items())
    }


def difference(job: dict, tool: str) -> float:
    """Mean absolute difference of some stored tiles from OpenSlide's level 0 at their places."""
    bag = Path(job["bag"])
    side = read_notes(bag)["side"] if tool == "msiscreen" else round(MICRONS / job["mpp"])
    coords, differences = read_coords(bag), []
    with openslide.OpenSlide(job["slide"]) as slide:
        for index in np.linspace(0, len(coords) - 1, 8, dtype=int).tolist():
            region = np.asarray(slide.read_region(coords[index].tolist(), 0, (side, side)))
            truth = cv2.resize(region[..., :3], (SIZE, SIZE), interpolation=cv2.INTER_AREA)
            differences.append(cv2.absdiff(truth, read_items(bag, index)).mean())
    return float(np.mean(differences))


def report(name: str, results: dict[str, dict]) -> None:
    print(
        f"\n{name}\n{'':22}{'tiles':>7}{'CPU s':>8}{'tiles/s':>9}{'peak MB':>9}{'difference':>12}"
    )
    rates = {}
    for tool, found in results.items():
        rates[tool] = found["tiles"] / found["seconds"]
        print(
            f"{tool:22}{found['tiles']:7}{found['seconds']:8.2f}{rates[tool]:9.0f}"
            f"{found['megabytes']:9.0f}{found['difference']:12.1f}"
        )
    ours = rates.pop("msiscreen")
    print(f"msiscreen is {ours / max(rates.values()):.1f}x the fastest peer (target: 2x)")
    assert results["msiscreen"]["difference"] < MOST_DIFFERENCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    peers = [tool for tool in TOOLS if tool != "msiscreen"]
    parser.add_argument("--tools", nargs="+", choices=peers, default=peers)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        jobs = make_jobs(Path(folder))
        results = {name: {} for name in jobs}
        for tool in ["msiscreen", *options.tools]:
            listed = json.dumps(list(jobs.values()))
            done = run_worker(TOOLS[tool][0], "slides_tools.py", tool, listed)["results"]
            for (name, job), found in zip(jobs.items(), done, strict=True):
                results[name][tool] = found | {"difference": difference(job, tool)}
    for name, found in results.items():
        report(name, found)


if __name__ == "__main__":
    main()
