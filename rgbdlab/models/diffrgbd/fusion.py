"""The fusion blocks, which gather four levels into one map f_ct."""

import torch
from torch import Tensor, nn

from rgbdlab.models.layers import CBR, conv


class FusionBlock(nn.Module):
    """Fold a finer map (B, c/2, 2H, 2W) into one of (B, c, H, W)."""

    def __init__(self, c: int, mix: bool):
        super().__init__()
        self.mix = mix
        self.fine = CBR(c // 2, c, 3, stride=2)
        self.coarse = nn.Sequential(
            conv(c, c, 1, bias=False), nn.BatchNorm2d(c)
        )
        self.out = conv(2 * c, c, 3, bias=False)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        p, r = self.fine(fine), self.coarse(coarse)
        pair = [r + p, r * p] if self.mix else [r, p]
        return self.out(torch.cat(pair, 1))


class Fusion(nn.Module):
    """f_ct^1 ... f_ct^4 to f_ct, of the last one's shape."""

    def __init__(self, c: int):
        super().__init__()
        self.mix = nn.ModuleList(
            FusionBlock(k * c, mix=True) for k in (2, 4, 8)
        )
        self.cat_3 = FusionBlock(4 * c, mix=False)
        self.cat_4 = FusionBlock(8 * c, mix=False)

    def forward(self, f: list[Tensor]) -> Tensor:
        u_2, u_3, u_4 = (
            mix(f[i], f[i + 1]) for i, mix in enumerate(self.mix)
        )
        return self.cat_4(self.cat_3(u_2, u_3), u_4)
