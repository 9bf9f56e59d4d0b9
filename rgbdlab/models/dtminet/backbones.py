"""Swin and VGG16, each cut into the paper's five stages."""

import warnings
from itertools import chain
from operator import call
from typing import Any, NamedTuple

from timm.models import swin_transformer, vgg
from torch import Tensor, nn

from rgbdlab.config import DTMINetConfig
from rgbdlab.models.layers import recomputing
from rgbdlab.models.pretrained import load_strictly, read_weights

SWIN_SHAPES: dict[str, dict[str, Any]] = {
    "toy": {
        "embed_dim": 16,
        "depths": (1, 1, 2, 1),
        "num_heads": (1, 1, 2, 4),
    },
    "tiny": {},
    "full": {
        "embed_dim": 128,
        "depths": (2, 2, 18, 2),
        "num_heads": (4, 8, 16, 32),
    },
}
SWIN_REPOS = {
    "tiny": "timm/swin_tiny_patch4_window7_224.ms_in1k",
    "full": "timm/swin_base_patch4_window12_384.ms_in22k_ft_in1k",
}
VGG_REPO = "timm/vgg16.tv_in1k"


class Backbone(NamedTuple):
    """Five modules to chain, with the width and side of each output."""

    stages: nn.ModuleList
    widths: list[int]
    sides: list[int]


class TokenStage(nn.Sequential):
    """Swin layers, which take (B, H, W, C), on (B, C, H, W) maps."""

    def __init__(
        self, blocks: nn.Module, merge: nn.Module, recompute: bool
    ):
        super().__init__(blocks, merge)
        self.run = recomputing(call, recompute)

    def forward(self, x: Tensor) -> Tensor:
        (blocks, merge), x = self, x.permute(0, 2, 3, 1)
        for block in blocks.children():
            x = self.run(block, x)
        return merge(x).permute(0, 3, 1, 2)


class EmbeddingStage(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).permute(0, 3, 1, 2)


def stock_swin(config: DTMINetConfig) -> nn.Module:
    """timm's Swin, with windows as wide as the deepest map."""
    model = swin_transformer.SwinTransformer(
        img_size=config.side,
        window_size=config.side // 32,
        drop_path_rate=config.drop_path,
        num_classes=0,
        weight_init="skip" if config.pretrained else "",
        **SWIN_SHAPES[config.backbone_size],
    )
    if config.pretrained:
        repo = SWIN_REPOS[config.backbone_size]
        state = read_weights(repo, config.weights)
        state = {k: v for k, v in state.items() if "head." not in k}
        # Resizes the relative position tables to our window, and warns
        # about timm's own indexing as it does.
        with warnings.catch_warnings(action="ignore"):
            state = swin_transformer.checkpoint_filter_fn(state, model)
        load_strictly(model.state_dict(), state.items(), repo)
    return model


def swin(config: DTMINetConfig) -> Backbone:
    """The embedding, then four groups that end with patch merging.

    timm puts each merging at the start of the next group instead.
    """
    model: Any = stock_swin(config)
    blocks = [layer.blocks for layer in model.layers]
    for block in chain(*blocks):
        block.attn.fused_attn = True  # off by default in timm's Swin
    merges = [layer.downsample for layer in model.layers[1:]]
    stages = nn.ModuleList([EmbeddingStage(model.patch_embed)])
    for group, merge in zip(blocks, [*merges, nn.Identity()]):
        stages.append(TokenStage(group, merge, config.recompute))
    scales = (1, 2, 4, 8, 8)
    return Backbone(
        stages,
        [model.embed_dim * k for k in scales],
        [config.side // (4 * k) for k in scales],
    )


def vgg16(config: DTMINetConfig) -> Backbone:
    """The five groups of convolutions, each before its pooling."""
    k = 8 if config.backbone_size == "toy" else 1
    plan = [c if c == "M" else int(c) // k for c in vgg.cfgs["vgg16"]]
    features = vgg.VGG(plan, num_classes=0, mlp_ratio=1 / 512).features
    if config.pretrained:
        state = read_weights(VGG_REPO, config.weights)
        state = {
            key.removeprefix("features."): tensor
            for key, tensor in state.items()
            if key.startswith("features.")
        }
        load_strictly(features.state_dict(), state.items(), VGG_REPO)
    cuts = (0, 4, 9, 16, 23, 30)
    return Backbone(
        nn.ModuleList(features[a:b] for a, b in zip(cuts, cuts[1:])),
        [c // k for c in (64, 128, 256, 512, 512)],
        [config.side // 2**i for i in range(5)],
    )


def backbone(config: DTMINetConfig) -> Backbone:
    """One encoder, its first ``frozen_stages`` stages frozen."""
    result = (swin if config.backbone == "swin" else vgg16)(config)
    result.stages[: config.frozen_stages].requires_grad_(False)
    return result
