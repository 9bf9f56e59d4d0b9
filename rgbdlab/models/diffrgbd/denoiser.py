"""The denoising network's encoder and decoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rgbdlab.models.diffrgbd.spatial import MSA
from rgbdlab.models.layers import CBR, conv


class TimeResidual(nn.Module):
    """A residual block whose first half τ scales and shifts."""

    def __init__(self, c: int):
        super().__init__()
        self.time = nn.Sequential(nn.SiLU(), nn.Linear(c, 2 * c))
        self.first = nn.Sequential(conv(c, c, 3), nn.GroupNorm(8, c))
        self.second = nn.Sequential(conv(c, c, 3), nn.GroupNorm(8, c))

    def forward(self, x: Tensor, tau: Tensor) -> Tensor:
        scale, shift = self.time(tau)[:, :, None, None].chunk(2, 1)
        h = F.silu(self.first(x) * (1 + scale) + shift)
        return x + F.silu(self.second(h))


class MaskEncoder(nn.Module):
    """x_t (B, 1, H, W) to four levels x^i, guided by f_ct^i."""

    def __init__(self, c: int):
        super().__init__()
        self.down = nn.ModuleList(
            [
                CBR(1, c, 7, stride=4),
                CBR(c, c, 3, stride=2),
                CBR(2 * c, 4 * c, 3, stride=2),
                CBR(4 * c, 8 * c, 3, stride=2),
            ]
        )
        self.time = nn.ModuleList([TimeResidual(c), TimeResidual(c)])
        self.out = nn.ModuleList(
            CBR(i * c, o * c, 3)
            for i, o in [(1, 1), (1, 2), (4, 4), (8, 8)]
        )
        self.enhance = nn.ModuleList(MSA(k * c) for k in (1, 2, 4))

    def forward(
        self, x: Tensor, f_ct: list[Tensor], tau: Tensor
    ) -> list[Tensor]:
        levels = []
        for i in range(4):
            x = self.down[i](x)
            if i < 2:
                x = self.time[i](x, tau)
            x = self.out[i](x)
            if i < 3:
                x = x * (1 + self.enhance[i](f_ct[i]))  # Eq. 16
            levels.append(x)
        return levels


class Up(nn.Sequential):
    """Double the side by a 1×1 convolution and a pixel shuffle."""

    def __init__(self, c_in: int, c_out: int):
        layer = conv(c_in, 4 * c_out, 1)
        # Equal sub-pixel kernels: no checkerboard at the start.
        kernel = nn.init.kaiming_uniform_(
            torch.empty(c_out, c_in, 1, 1)
        )
        layer.weight = nn.Parameter(kernel.repeat_interleave(4, 0))
        layer.bias = nn.Parameter(torch.zeros(4 * c_out))
        super().__init__(layer, nn.SiLU(), nn.PixelShuffle(2))


class MaskDecoder(nn.Module):
    """x_ct (B, 8c, H/32, W/32) to logits (B, 1, H, W).

    As published it sees nothing else. With ``skips``, each stage also
    reads x^i and f_ct^i of its own size.
    """

    def __init__(self, c: int, skips: bool):
        super().__init__()
        self.skips = skips
        k = 3 if skips else 1
        self.stages = nn.ModuleList(
            nn.Sequential(CBR(c_in, w, 1), Up(w, w), CBR(w, w, 3))
            for c_in, w in [
                (8 * c, 4 * c),
                (4 * c * k, 2 * c),
                (2 * c * k, c),
            ]
        )
        # The floor of 8 channels only matters in narrow models.
        half, full = max(c // 4, 8), max(c // 8, 8)
        self.head = nn.Sequential(
            CBR(c * k, c, 1),
            Up(c, half),
            CBR(half, half, 3),
            Up(half, full),
            CBR(full, full, 3),
            nn.Dropout(0.1),
            conv(full, 1, 1),
        )

    def forward(
        self, h: Tensor, x: list[Tensor], f_ct: list[Tensor]
    ) -> Tensor:
        for stage, i in zip(self.stages, (2, 1, 0)):
            h = stage(h)
            if self.skips:
                h = torch.cat([h, x[i], f_ct[i]], 1)
        return self.head(h)
