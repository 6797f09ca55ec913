"""Slide to embeddings, with the same network: msiscreen against each peer's tiles through timm.

    python benchmarks/slides_embedding.py [--network NAME] [--tiles 96] [--tools NAME ...]

CPU time on one core, on a 20x slide of 40,000 × 40,000 pixels. The peers' tiles go through a plain
timm loop, in float32 and, as some of them offer, under bfloat16 autocast.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from slides_assemble import assemble
from slides_peers import run_worker
from slides_tools import SIZE, TOOLS

from msiscreen.networks.backbones import fetch
from msiscreen.networks.inference import Runner
from msiscreen.study.bags import read_batches, read_items

MPP = 0.5
LEAST_COSINE = {"float32": 0.9999, "bfloat16": 0.99}


def plain_timm(model, bag, half):
    mean, std = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=half):
        batches = (
            torch.from_numpy(tiles).permute(0, 3, 1, 2).contiguous()
            for tiles in read_batches(bag, 32)
        )
        return torch.cat([model((tiles / 255 - mean) / std) for tiles in batches]).float().numpy()


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--network", default="swin_tiny_patch4_window7_224")
    parser.add_argument("--tiles", type=int, default=96)
    parser.add_argument("--tools", nargs="+", default=["OpenSlide", "TIAToolbox", "LazySlide"])
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        slide, bag = Path(name, "slide.svs"), Path(name, "tiles.h5")
        assemble(slide, MPP)
        job = json.dumps(
            [{"slide": str(slide), "mpp": MPP, "most": options.tiles, "bag": str(bag)}]
        )
        tiling = {
            tool: run_worker(TOOLS[tool][0], "slides_tools.py", tool, job)["results"][0]["seconds"]
            for tool in [*options.tools, "msiscreen"]
        }
        own = tiling.pop("msiscreen")
        peer = min(tiling, key=tiling.get)
        model = timm.create_model(options.network, pretrained=True, num_classes=0).eval()
        encoder = fetch(options.network, SIZE, pretrained=True, weights=None, options={})
        rates, reference = {}, None
        for precision in ("float32", "bfloat16"):
            runner = Runner.load(encoder, precision)
            runner.hardware.infer(runner.network, read_items(bag, slice(16)))  # a warm-up
            theirs, seconds = timed(lambda p=precision: plain_timm(model, bag, p == "bfloat16"))
            rates[f"{peer}, {precision}"] = options.tiles / (tiling[peer] + seconds)
            _, seconds = timed(lambda runner=runner: runner.embed(bag, Path(name, "vectors.h5")))
            rates[f"msiscreen, {precision}"] = options.tiles / (own + seconds)
            reference = theirs if reference is None else reference
            ours = read_items(Path(name, "vectors.h5"))
            cosines = (
                (ours * reference).sum(axis=1)
                / np.linalg.norm(ours, axis=1)
                / np.linalg.norm(reference, axis=1)
            )
            print(f"{precision}: least cosine with timm's float32 {cosines.min():.5f}")
            if cosines.min() < LEAST_COSINE[precision]:
                sys.exit("The embeddings disagree.")
    for tool, rate in rates.items():
        print(f"{tool:28}{rate:7.1f} tiles/s{rate / rates[f'{peer}, float32']:6.2f}x")


if __name__ == "__main__":
    main()
