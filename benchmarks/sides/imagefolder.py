"""Fine-tuning as a torchvision ImageFolder loop, with folds side by side on one thread each."""

import copy
import multiprocessing
import os
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

HEAD_RATE = 10


def transforms(size, config):
    """For training, the augmentations that msiscreen applies by default; and for scoring."""
    normalise = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(config["mean"], config["std"])]
    augment = [
        v2.RandomResizedCrop(size, scale=(0.6, 1)),
        v2.RandomHorizontalFlip(),
        v2.RandomVerticalFlip(),
        v2.RandomRotation(15),
        v2.RandomPerspective(0.2, p=0.3),
        v2.ColorJitter(0.2, 0.2, 0.2, 0.03),
        v2.RandomApply([v2.GaussianBlur(5, (0.3, 1.5))], p=0.2),
        v2.RandomErasing(0.25, scale=(0.02, 0.15)),
    ]
    return [
        v2.Compose([v2.ToImage(), *own, *normalise]) for own in (augment, [v2.Resize((size, size))])
    ]


def fold(root, folds, spec, size, tuned, name):
    """Stores the best epoch, and gives the held-out frames' logits and labels."""
    torch.manual_seed(0)
    layout = torch.channels_last if tuned else torch.contiguous_format
    half = tuned and torch.cpu.get_capabilities().get("avx512_bf16", False)
    model = timm.create_model(spec["network"], pretrained=True, num_classes=1).to(
        memory_format=layout
    )
    augmented, plain = (ImageFolder(root, own) for own in transforms(size, model.pretrained_cfg))
    is_held = np.array([folds[Path(path).stem] == name for path, _ in plain.samples])
    others = np.random.default_rng(0).permutation(np.flatnonzero(~is_held))
    inner, training = np.split(others, [len(others) // 5])
    loader = DataLoader(Subset(augmented, training), spec["batch_size"], shuffle=True)
    head = set(model.get_classifier().parameters())
    groups = [
        {"params": [own for own in model.parameters() if own not in head]},
        {"params": list(model.get_classifier().parameters())},
    ]
    optimizer = torch.optim.AdamW(groups, fused=tuned)
    rates = [spec["learning_rate"], HEAD_RATE * spec["learning_rate"]]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, spec["epochs"] * len(loader))

    def forward(images):
        with torch.autocast("cpu", enabled=half):
            return model(images.contiguous(memory_format=layout))[:, 0].float()

    @torch.inference_mode()
    def scored(frames):
        model.eval()
        pairs = [(forward(x), y.float()) for x, y in DataLoader(Subset(plain, frames), 32)]
        return [torch.cat(own) for own in zip(*pairs, strict=True)]

    least, best = np.inf, None
    for _ in range(spec["epochs"]):
        model.train()
        for images, labels in loader:
            bce(forward(images), labels.float()).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if (loss := bce(*scored(inner))) < least:
            least, best = loss, copy.deepcopy(model.state_dict())
    torch.save(best, root.parent / f"{name}.pt")
    model.load_state_dict(best)
    return [own.numpy() for own in scored(np.flatnonzero(is_held))]


def run(root, folds, *settings):
    """Each fold's logits and labels. `folds` is by a file's stem."""
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        return pool.map(partial(fold, root, folds, *settings), sorted(set(folds.values())), 1)
