"""Augmentation that cannot misalign photograph, depth and mask.

The three travel as the five channels of one (5, H, W) uint8 tensor, so
each geometric transform sees all of them or none.
"""

import torch
from torch import Tensor
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as TF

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


AUGMENTATIONS = {
    "none": v2.Identity(),
    "flip": FLIP,
    "release": release,
}
