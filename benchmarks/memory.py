"""The memory that a training step holds at the paper's size, in GB.

It counts weights, gradients, AdamW's two moments, and all that the
forward pass keeps for the backward one, in float32. The step is traced
on the meta device, where attention keeps its whole matrix.
"""

import torch

from rgbdlab.config import configure
from rgbdlab.models import build


def held_gb(config):
    piece, kept = config.batch_size // config.accumulate, set()

    def keep(tensor):
        kept.add(tensor.untyped_storage())  # views share one
        return tensor

    with torch.device("meta"):
        network = build(config)
        x = torch.empty(piece, 6, config.side, config.side)
        names = "rgb", "depth", "mask", "damaged"
        with torch.autograd.graph.saved_tensors_hooks(keep, keep):
            network(dict(zip(names, x.split([3, 1, 1, 1], 1))))
    weights = [keep(p) for p in network.parameters()]
    state = 3 * sum(p.nbytes for p in weights if p.requires_grad)
    return (state + sum(storage.nbytes() for storage in kept)) / 1e9


for name, pieces in ("diffrgbd", 2), ("dtminet", 3):
    for recompute in False, True:
        for accumulate in 1, pieces:
            settings = {
                "recompute": recompute,
                "accumulate": accumulate,
            }
            config = configure(
                name, "paper", pretrained=False, **settings
            )
            print(name, settings, f"{held_gb(config):.1f}")
