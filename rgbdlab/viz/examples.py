"""The pictures that the chapters look at."""

from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
import torch
from numpy import ndarray as Array
from PIL import Image
from torch import Tensor

from rgbdlab.config import configure
from rgbdlab.data.depth import normalise
from rgbdlab.data.estimation import DepthEstimator
from rgbdlab.data.files import read_depth
from rgbdlab.data.samples import Sample, stack
from rgbdlab.data.scenes import scene
from rgbdlab.data.splits import load_splits
from rgbdlab.storage import atomically

ESTIMATES = Path("runs", "estimated-depth")
estimator = cache(DepthEstimator)


def photograph(name: str) -> tuple[Array, Array]:
    """One of scikit-image's photographs, with depth in [0, 1].

    Only "motorcycle" has measured depth. The others' is estimated.
    """
    if name == "motorcycle":
        rgb, _, disparity = skimage.data.stereo_motorcycle()
        return rgb, normalise(disparity, "bright")
    rgb, path = getattr(skimage.data, name)(), ESTIMATES / f"{name}.png"
    if not path.exists():
        with atomically(path) as draft:
            Image.fromarray(estimator()(rgb)).save(draft, "PNG")
    return rgb, normalise(read_depth(path), "bright")


def labelled(data: str, count: int, side: int = 256) -> list[Sample]:
    """Validation images of the folder ``data``, or else scenes."""
    if not data:
        return [scene(n, side) for n in range(6, 6 + count)]
    splits = load_splits(configure("dtminet", "laptop"), data)
    items = splits.validation or splits.train
    return [item.load() for item in items[:count]]


def as_batch(
    side: int, *pairs: tuple[Array, Array]
) -> tuple[Tensor, Tensor]:
    """Photographs and depth maps as a network's two inputs."""
    x = np.stack([stack(side, side, *pair) for pair in pairs])
    rgb, depth = (torch.from_numpy(x) / 255).split([3, 1], 1)
    return rgb, depth
