"""Augmentation that cannot misalign photograph, depth and mask.

The three travel as the five channels of one (5, H, W) uint8 tensor, so
each geometric transform sees all of them or none.
"""

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as TF

from rgbdlab.data.faults import spoil

SMOOTH = InterpolationMode.BILINEAR
FLIP = v2.RandomHorizontalFlip()


def rescale(x: Tensor) -> Tensor:
    factor = float(torch.empty(()).uniform_(0.75, 1.25))
    return TF.resize(x, [round(n * factor) for n in x.shape[1:]])


def quarter_turns(x: Tensor) -> Tensor:
    return x.rot90(int(torch.randint(4, ())), (1, 2))


GEOMETRY = v2.Compose(
    [
        v2.RandomApply([rescale]),
        FLIP,
        v2.RandomVerticalFlip(),
        v2.RandomApply([v2.RandomRotation(15, SMOOTH)]),
        v2.RandomApply([quarter_turns]),
    ]
)
# Each factor is drawn in tenths between these bounds.
COLOUR = [
    (TF.adjust_brightness, 5, 15),
    (TF.adjust_contrast, 5, 15),
    (TF.adjust_saturation, 0, 20),
    (TF.adjust_sharpness, 0, 30),
]


def release(x: Tensor) -> Tensor:
    """The DiffRGBD release's recipe, but with depth cropped too."""
    crop = v2.RandomCrop(x.shape[1:], pad_if_needed=True)
    x = crop(GEOMETRY(x))
    rgb = x[:3]
    for adjust, low, high in COLOUR:
        rgb = adjust(rgb, int(torch.randint(low, high + 1, ())) / 10)
    return torch.cat([rgb, x[3:]])


JITTER = v2.ColorJitter(0.25, 0.25, 0.3, 0.03)


def sensor(x: Tensor) -> Tensor:
    """A mild zoom and recolouring, and depth as a sensor gives it."""
    side = x.shape[-1]
    zoom = [
        v2.Pad(side // 8, padding_mode="edge"),
        v2.RandomResizedCrop(side, (0.45, 1), (0.8, 1.25)),
    ]
    x = v2.RandomApply(zoom, 0.7)(FLIP(x))
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    depth = torch.from_numpy(spoil((x[3] / 255).numpy(), rng))
    depth = (255 * depth[None]).round().byte()
    return torch.cat([JITTER(x[:3]), depth, x[4:]])


AUGMENTATIONS = {
    "none": v2.Identity(),
    "flip": FLIP,
    "release": release,
    "sensor": sensor,
}
