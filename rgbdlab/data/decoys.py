"""Hard examples that everyday photographs lack, made from those.

Colour alone explains nearly every training mask, so a network has
little reason to use depth. Examples are (5, H, W) uint8: photograph,
depth and mask.
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torchvision.transforms.v2 import functional as TF

from rgbdlab.data.faults import blobs, stretch


def background(x: Tensor, rng: Generator) -> Tensor:
    """A picture with nothing salient, from a patch beside the object.

    Every training image has an object, so a network would otherwise
    find one in a blank wall. If no patch is free, x stays as it is.
    """
    _, H, W = x.shape
    for _ in range(30):
        n = int(min(H, W) * rng.uniform(0.1, 0.4))
        top, left = rng.integers([H - n + 1, W - n + 1])
        patch = x[:, top : top + n, left : left + n]
        if not patch[4].any():
            break
    else:
        return x
    # Tiled as well as enlarged, or blur alone would give it away
    m = int(rng.integers(n, min(3 * n, H, W) + 1))
    tile = TF.resize(patch[:3], [m, m]).numpy()
    pad = (0, 0), (0, H - m), (0, W - m)
    rgb = torch.from_numpy(np.pad(tile, pad, "symmetric"))
    rgb = TF.adjust_saturation(rgb, rng.choice([0, 1], p=[0.2, 0.8]))
    depth = stretch(TF.resize(patch[3:4] / 255, [H, W]).numpy())
    return torch.cat(
        [rgb, torch.from_numpy(255 * depth).byte(), 0 * x[4:]]
    )


def camouflage(x: Tensor, rng: Generator) -> Tensor:
    """Veil the photograph in its own background; depth still shows."""
    veil = rng.uniform(0.6, 1) + 0.3 * blobs(x[3].numpy(), 4, rng)
    rgb = torch.lerp(
        x[:3].float(),
        background(x, rng)[:3].float(),
        torch.from_numpy(veil.clip(0, 1)),
    )
    return torch.cat([rgb.byte(), x[3:]])


def poster(x: Tensor, other: Tensor, rng: Generator) -> Tensor:
    """Paint another example's object onto the background, flat.

    One in three stands out in depth and counts as salient, or the
    seam would give the poster away.
    """
    size = np.array(x.shape[1:])
    h, w = (size * rng.uniform(0.4, 0.8)).astype(int)
    top, left = rng.integers(size - (h, w) + 1)
    other, x = TF.resize(other, [h, w]), x.clone()
    window = x[:, top : top + h, left : left + w]
    seen = (other[4] > 128) & (window[4] <= 128)
    window[:3, seen] = other[:3, seen]
    if seen.any() and rng.random() < 1 / 3:
        near = window[3, seen].float().mean() + rng.uniform(40, 100)
        window[3, seen], window[4, seen] = min(int(near), 255), 255
    return x
