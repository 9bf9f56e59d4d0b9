"""Multi-scale spatial attention, the sum in Eqs. 11, 12 and 16."""

import torch
from torch import Tensor, nn

from rgbdlab.models.layers import conv


class MSA(nn.Module):
    """(B, c, H, W) to one map with values in (0, 3), (B, 1, H, W)."""

    def __init__(self, c: int):
        super().__init__()
        self.convs = nn.ModuleList(
            conv(c, c, k, bias=False) for k in (1, 3, 5)
        )
        self.maps = nn.ModuleList(
            conv(2, 1, 3, bias=False) for _ in self.convs
        )

    def forward(self, u: Tensor) -> Tensor:
        maps = []
        for convolve, to_map in zip(self.convs, self.maps):
            y = convolve(u)
            pooled = torch.stack([y.mean(1), y.amax(1)], 1)
            maps.append(to_map(pooled).sigmoid())
        return maps[0] + maps[1] + maps[2]
