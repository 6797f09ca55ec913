"""Slide to embeddings, against the fastest peer's tiles in a timm loop with the same weights."""

from functools import partial

import harness
import numpy as np
import timm
import torch
from inputs.slide import assemble
from sides.tiles import SIZE
from tiles import PEERS, tiled

from msiscreen.networks.backbones import fetch
from msiscreen.networks.inference import Runner
from msiscreen.study.bags import read_batches, read_items

MPP = 0.5
NETWORKS = {"Swin-T": "swin_tiny_patch4_window7_224", "ResNet-50": "resnet50"}
COSINE_GAP = {"float32": 1e-4, "bfloat16": 0.02}


def plain_timm(model, bag, precision):
    """Channels last and in inference mode, as PyTorch's tuning guide advises."""
    mean, std = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.inference_mode(), torch.autocast("cpu", enabled=precision == "bfloat16"):
        batches = ((torch.from_numpy(tiles) / 255 - mean) / std for tiles in read_batches(bag, 32))
        return torch.cat([model(batch.permute(0, 3, 1, 2)) for batch in batches]).float().numpy()


def both(first, second):
    return harness.Timed(first.seconds + second.seconds)


def rows(folder, large):
    count = 512 if large else 64
    assemble(slide := folder / "slide.svs", MPP)
    tiling = {tool: tiled(tool, [(slide, MPP, count)], folder)[0] for tool in ["msiscreen", *PEERS]}
    peer, (_, bag) = min(PEERS, key=lambda tool: tiling[tool][0].seconds), tiling["msiscreen"]
    for title, name in NETWORKS.items():
        model = timm.create_model(name, pretrained=True, num_classes=0).eval()
        model.to(memory_format=torch.channels_last)
        encoder, looped = fetch(name, SIZE, pretrained=True, weights=None, options={}), {}
        for precision, gap in COSINE_GAP.items():
            runner, stored = Runner.load(encoder, precision), folder / "vectors.h5"
            ours = both(tiling["msiscreen"][0], harness.timed(partial(runner.embed, bag, stored)))
            # The loop is given our tiles, so that the embeddings can be compared.
            looped[precision] = harness.timed(partial(plain_timm, model, bag, precision))
            pair = [torch.from_numpy(own) for own in (read_items(stored), looped["float32"].value)]
            cosines = np.asarray(torch.cosine_similarity(*pair))
            answers = f"{harness.agree('cosine with float32', cosines, 1, gap)} of 1"
            theirs, given = both(tiling[peer][0], looped[precision]), f"{count} tiles, {title}"
            yield harness.Row(
                f"{given}, {precision}", "library", f"{peer}, timm", theirs, ours, 2, answers
            )


if __name__ == "__main__":
    harness.main(rows)
