"""The baselines: stock timm, a pass per modality, float32, no caches.

They share our layers wherever those are already the plain ones.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import torch
from timm.layers import use_fused_attn
from timm.models.swin_transformer import WindowAttention
from torch import Tensor

from rgbdlab.config import Config
from rgbdlab.data.batches import Batches
from rgbdlab.data.splits import Item
from rgbdlab.models import Network
from rgbdlab.models.diffrgbd.encoder import Encoder
from rgbdlab.models.dtminet.decoder import Gather
from rgbdlab.models.layers import up


class PlainEncoder(Encoder):
    def forward(
        self, rgb: Tensor, depth: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        trunk, streams = self.trunk, []
        for x, adapters, narrow in [
            (rgb, self.adapt_r, self.narrow_r),
            (depth, self.adapt_d, self.narrow_d),
        ]:
            x, levels = trunk._pos_embed(trunk.patch_embed(x)), []
            for n, block in enumerate(trunk.blocks):
                x = block(adapters[n](x))
                if n in trunk.stage_ends:
                    levels.append(x.permute(0, 3, 1, 2))
            streams.append([m(f) for m, f in zip(narrow, levels)])
        return list(zip(*streams))


class PlainGather(Gather):
    def forward(self, maps: list[Tensor], size: torch.Size) -> Tensor:
        u = torch.cat([up(f, size) for f in maps], 1)
        if self.ca is not None:
            u = u * self.ca(u.mean((2, 3)))
        return self.norm(self.conv(u)).relu_()


def make_plain(network: Network) -> Network:
    """Turn a network into its baseline, in place, weights unchanged."""
    kinds: dict[type, type] = {
        Encoder: PlainEncoder,
        Gather: PlainGather,
    }
    for module in network.modules():
        module.__class__ = kinds.get(type(module), type(module))
        if isinstance(module, WindowAttention):
            vars(module)["fused_attn"] = use_fused_attn(
                experimental=True
            )
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    return network


class PlainBatches(Batches):
    """Decodes an image's files each time that it is drawn."""

    def __init__(self, items: list[Item], config: Config):
        self.items, self.config = items, config
        self.slots = range(config.batch_size)
        self.count = len(items)

    def image(self, index: int) -> Tensor:
        return torch.from_numpy(self.decode(self.items[index]))


def pysodmetrics(
    pairs: Iterable[tuple[Any, Any]],
) -> tuple[dict[str, float], dict[str, Any]]:
    """PySODMetrics' scores under our names, and its PR curves."""
    import py_sod_metrics as m

    kinds = (
        m.MAE,
        m.Smeasure,
        m.Fmeasure,
        m.Emeasure,
        m.WeightedFmeasure,
    )
    metrics = [kind() for kind in kinds]
    for pred, mask in pairs:
        for metric in metrics:
            metric.step(pred, mask)
    r = {k: v for x in metrics for k, v in x.get_results().items()}
    scores = {
        "mae": r["mae"],
        "s_measure": r["sm"],
        "weighted_f": r["wfm"],
    }
    for name in "fe":
        scores[f"adaptive_{name}"] = r[f"{name}m"]["adp"]
        scores[f"mean_{name}"] = r[f"{name}m"]["curve"].mean()
        scores[f"max_{name}"] = r[f"{name}m"]["curve"].max()
    return scores, r["pr"]


def evaluate(predictions: Path, masks: Path) -> dict[str, float]:
    """All metrics, the way that PySODMetrics' own example gets them."""
    read = partial(cv2.imread, flags=cv2.IMREAD_GRAYSCALE)
    return pysodmetrics(
        (read(predictions / path.name), read(path))
        for path in sorted(masks.iterdir())
    )[0]
