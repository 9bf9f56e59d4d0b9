"""SAM 2's Hiera trunk: timm's layers, run without the padding.

Hiera pads a map with zeros to a whole number of attention windows: at
352 pixels, 484 tokens become 1,024 in most blocks. Every padded token
has the same key and value, so one of them, counted n times, stands in
for all n. Tokens are (B, H, W, C) throughout.
"""

import math
from contextlib import nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from timm.models.hieradet_sam2 import HieraDet, MultiScaleBlock
from torch import Tensor, nn

from rgbdlab.config import Config
from rgbdlab.models.pretrained import load_strictly, read_weights

SHAPES: dict[str, dict[str, Any]] = {
    "toy": {
        "embed_dim": 16,
        "stages": (1, 1, 2, 1),
        "window_spec": (4, 4, 6, 4),
        "global_att_blocks": (),
    },
    "tiny": {"stages": (1, 2, 7, 2), "global_att_blocks": (5, 7, 9)},
    "full": {
        "embed_dim": 144,
        "num_heads": 2,
        "stages": (2, 6, 36, 4),
        "window_spec": (8, 4, 16, 8),
        "global_att_blocks": (23, 33, 43),
    },
}
REPOS = {
    "tiny": "facebook/sam2.1-hiera-tiny",
    "full": "facebook/sam2.1-hiera-large",
}
PREFIX = "vision_encoder.backbone."
TIMM_NAMES = {
    "layer_norm": "norm",
    "proj_in": "fc1",
    "proj_out": "fc2",
    "projection": "proj",
}


def sam2_weights(size: str, local: str = "") -> dict[str, Tensor]:
    """The trunk's share of a SAM 2.1 file, under timm's names."""
    state = {}
    for key, tensor in read_weights(REPOS[size], local).items():
        if key.startswith(PREFIX):
            for theirs, ours in TIMM_NAMES.items():
                key = key.replace(theirs, ours)
            state[key.removeprefix(PREFIX)] = tensor
    return state


def frozen_trunk(config: Config) -> HieraDet:
    """timm's trunk, without its classifier, frozen."""
    size = config.backbone_size
    # "meta" spares initialising weights that are about to be replaced.
    with torch.device("meta") if config.pretrained else nullcontext():
        trunk = HieraDet(**SHAPES[size], num_classes=0)
    del trunk.head
    if config.pretrained:
        state = sam2_weights(size, config.weights)
        slots = trunk.to_empty(device="cpu").state_dict()
        load_strictly(slots, state.items(), REPOS[size])
    return trunk.requires_grad_(False)


def pool(x: Tensor) -> Tensor:
    """2×2 max pooling of tokens."""
    return F.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def attend(
    q: Tensor,
    kv: Tensor,
    grid: tuple[int, int],
    heads: int,
    pad: Tensor,
    area: int,
) -> Tensor:
    """Attention within each of a ``grid`` of equal windows.

    A window with fewer than ``area`` keys is filled up with ``pad``,
    the key and value of a padded token, (2C,).
    """
    (B, H, W, C), (rows, cols) = q.shape, grid

    def windows(x: Tensor) -> Tensor:  # (B·rows·cols, tokens, C)
        x = x.unflatten(2, (cols, -1)).unflatten(1, (rows, -1))
        return x.transpose(2, 3).flatten(3, 4).flatten(0, 2)

    q, kv, bias = windows(q), windows(kv), None
    if missing := area - kv.shape[1]:
        pad = pad.to(kv.dtype).expand(len(kv), 1, -1)
        kv = torch.cat([kv, pad], 1)
        bias = q.new_zeros(1, kv.shape[1])
        bias[:, -1] = math.log(missing)  # n·exp(s) = exp(s + ln n)
    q, k, v = (
        x.unflatten(2, (heads, -1)).transpose(1, 2)
        for x in (q, *kv.chunk(2, -1))
    )
    out = F.scaled_dot_product_attention(q, k, v, bias).transpose(1, 2)
    out = out.reshape(B, rows, cols, H // rows, W // cols, C)
    return out.transpose(2, 3).reshape(B, H, W, C)


def join(parts: list[Tensor], dim: int) -> Tensor:
    """Concatenate, but spare a single part the copy."""
    return torch.cat(parts, dim) if len(parts) > 1 else parts[0]


def window_attention(block: MultiScaleBlock, x: Tensor) -> Tensor:
    """A block's attention over a square map of normalised tokens."""
    attn, C, side = block.attn, block.dim_out, x.shape[1]
    q, kv = attn.qkv(x).split([C, 2 * C], -1)
    stride = 2 if block.q_stride else 1
    q = pool(q) if block.q_stride else q
    window = block.window_size[0] or side
    whole = side // window * window
    # (from, to, windows) for the whole windows, then for the cut ones
    spans = [(0, whole, side // window), (whole, side, 1)]
    spans = [span for span in spans if span[0] < span[1]]
    pad: Tensor = attn.qkv.bias[C:]  # what zero projects to

    bands = []
    for top, bottom, rows in spans:
        parts = []
        for left, right, cols in spans:
            q_part = q[:, top // stride : bottom // stride]
            q_part = q_part[:, :, left // stride : right // stride]
            kv_part = kv[:, top:bottom, left:right]
            parts.append(
                attend(
                    q_part,
                    kv_part,
                    (rows, cols),
                    attn.num_heads,
                    pad,
                    window**2,
                )
            )
        bands.append(join(parts, 2))
    return attn.proj(join(bands, 1))


def run_block(block: MultiScaleBlock | nn.Module, x: Tensor) -> Tensor:
    """What ``block(x)`` gives."""
    assert isinstance(block, MultiScaleBlock)
    normed = block.norm1(x)
    if block.q_stride:
        x = pool(block.proj(normed))
    x = x + window_attention(block, normed)
    return x + block.mlp(block.norm2(x))
