"""The feature extractor: one frozen trunk, two sets of adapters."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rgbdlab.config import DiffRGBDConfig
from rgbdlab.models.diffrgbd.hiera import frozen_trunk, run_block
from rgbdlab.models.layers import conv


class Adapter(nn.Module):
    """u + GELU(W_2 GELU(W_1 u)) on each token (..., C)."""

    def __init__(self, c: int, zero: bool = False):
        super().__init__()
        self.down = nn.Linear(c, 32)
        self.up = nn.Linear(32, c)
        if zero:  # start from the pretrained trunk's own features
            nn.init.zeros_(self.up.weight)
            nn.init.zeros_(self.up.bias)

    def forward(self, u: Tensor) -> Tensor:
        return u + F.gelu(self.up(F.gelu(self.down(u))))


class Encoder(nn.Module):
    """Two (B, 3, H, W) inputs to f_r^i and f_d^i at four levels.

    Level i is (B, c_i, H / 2^(i+1), W / 2^(i+1)). Both modalities go
    through the trunk as one batch.
    """

    def __init__(self, config: DiffRGBDConfig):
        super().__init__()
        self.trunk = frozen_trunk(config)
        blocks: Any = self.trunk.blocks
        dims = [info["num_chs"] for info in self.trunk.feature_info]

        def adapters(modality: str) -> nn.ModuleList:
            on = config.adapters in ("both", modality)
            kind = Adapter if on else nn.Identity
            return nn.ModuleList(
                kind(block.dim, config.zero_adapters)
                for block in blocks
            )

        def projections() -> nn.ModuleList:
            return nn.ModuleList(
                narrowing(dim, config.width * 2**i)
                for i, dim in enumerate(dims)
            )

        self.adapt_r, self.adapt_d = adapters("rgb"), adapters("depth")
        self.narrow_r, self.narrow_d = projections(), projections()

    def forward(
        self, rgb: Tensor, depth: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        trunk = self.trunk
        x = trunk._pos_embed(trunk.patch_embed(torch.cat([rgb, depth])))
        levels: list[tuple[Tensor, Tensor]] = []
        for n, block in enumerate(trunk.blocks):
            r, d = x.chunk(2)
            x = torch.cat([self.adapt_r[n](r), self.adapt_d[n](d)])
            x = run_block(block, x)
            if n in trunk.stage_ends:
                i = len(levels)
                r, d = x.permute(0, 3, 1, 2).chunk(2)
                levels.append(
                    (self.narrow_r[i](r), self.narrow_d[i](d))
                )
        return levels


def narrowing(dim: int, c: int) -> nn.Module:
    """From the trunk's width to a small model's; none at paper size."""
    if dim == c:
        return nn.Identity()
    return nn.Sequential(conv(dim, c, 1, bias=False), nn.BatchNorm2d(c))
