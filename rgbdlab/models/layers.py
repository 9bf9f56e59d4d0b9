"""Small layers that both networks use. Maps are (B, C, H, W)."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint


def conv(
    c_in: int, c_out: int, k: int, stride: int = 1, bias: bool = True
) -> nn.Conv2d:
    """Conv_k: a k×k convolution, padded to keep the size."""
    return nn.Conv2d(c_in, c_out, k, stride, k // 2, bias=bias)


class CBR(nn.Sequential):
    """Convolution, BatchNorm, ReLU."""

    def __init__(self, c_in: int, c_out: int, k: int, stride: int = 1):
        layer = conv(c_in, c_out, k, stride, bias=False)
        nn.init.kaiming_normal_(layer.weight, mode="fan_out")
        super().__init__(
            layer, nn.BatchNorm2d(c_out), nn.ReLU(inplace=True)
        )


def squeeze_excite(c: int, ratio: int) -> nn.Sequential:
    """One weight in (0, 1) per channel, from a pooled (B, C)."""
    hidden = max(c // ratio, 8)  # fewer ReLUs can all start dead
    return nn.Sequential(
        nn.Linear(c, hidden),
        nn.ReLU(),
        nn.Linear(hidden, c),
        nn.Sigmoid(),
        nn.Unflatten(1, (c, 1, 1)),
    )


def up(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """Bilinear resizing to ``size``, if that is not its size yet."""
    if x.shape[-2:] == size:
        return x
    return F.interpolate(x, size, mode="bilinear")


def recomputing(
    function: Callable[..., Tensor], on: bool
) -> Callable[..., Tensor]:
    """If ``on``, keep only the inputs, and run again going backward."""
    again = partial(checkpoint, function, use_reentrant=False)
    return again if on else function


class Standardise(nn.Module):
    """[0, 1] to ImageNet's statistics; one channel becomes three."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, values in [
            ("mean", IMAGENET_DEFAULT_MEAN),
            ("std", IMAGENET_DEFAULT_STD),
        ]:
            buffer = torch.tensor(values).view(3, 1, 1)
            self.register_buffer(name, buffer, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.std
