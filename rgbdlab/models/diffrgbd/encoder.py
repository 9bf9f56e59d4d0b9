"""The feature extractor: one frozen trunk, two sets of adapters."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from rgbdlab.config import DiffRGBDConfig
from rgbdlab.models.diffrgbd.hiera import frozen_trunk, join, run_block
from rgbdlab.models.layers import conv, recomputing, up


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
    through the trunk as one batch, unless depth has a side of its own.
    """

    def __init__(self, config: DiffRGBDConfig):
        super().__init__()
        self.trunk = frozen_trunk(config)
        self.run_block = recomputing(run_block, config.recompute)
        self.depth_side = config.depth_side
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

    def stages(
        self, images: list[Tensor], adapters: list[nn.ModuleList]
    ) -> list[tuple[Tensor, ...]]:
        """One pass of the trunk; each input has adapters of its own."""
        trunk, levels = self.trunk, []
        x = trunk._pos_embed(trunk.patch_embed(join(images, 0)))
        for n, block in enumerate(trunk.blocks):
            parts = zip(adapters, x.chunk(len(images)))
            x = join([adapt[n](u) for adapt, u in parts], 0)
            x = self.run_block(block, x)
            if n in trunk.stage_ends:
                levels.append(x.permute(0, 3, 1, 2).chunk(len(images)))
        return levels

    def forward(
        self, rgb: Tensor, depth: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        if self.depth_side:
            depth = F.adaptive_avg_pool2d(depth, self.depth_side)
            f_r = self.stages([rgb], [self.adapt_r])
            f_d = self.stages([depth], [self.adapt_d])
            levels = [r + d for r, d in zip(f_r, f_d)]
        else:
            adapters = [self.adapt_r, self.adapt_d]
            levels = self.stages([rgb, depth], adapters)
        return [
            (self.narrow_r[i](r), up(self.narrow_d[i](d), r.shape[2:]))
            for i, (r, d) in enumerate(levels)
        ]


def narrowing(dim: int, c: int) -> nn.Module:
    """From the trunk's width to a small model's; none at paper size."""
    if dim == c:
        return nn.Identity()
    return nn.Sequential(conv(dim, c, 1, bias=False), nn.BatchNorm2d(c))
