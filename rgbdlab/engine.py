"""A network made ready to predict quickly on the device at hand."""

import copy
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import torch
from numpy import ndarray as Array
from torch import Tensor, nn

from rgbdlab import hardware
from rgbdlab.graphs import Replay
from rgbdlab.models import Network

# Input pixels per batch: a CPU gains nothing once a batch leaves its
# caches, while a GPU needs a large one to fill it.
CPU_PIXELS, GPU_PIXELS = 8 * 160**2, 16 * 352**2
MULTIPLIERS = nn.Linear | nn.Conv2d | nn.ConvTranspose2d


def twin(network: Network) -> Network:
    """A copy for an Engine to own, that shares the weights' memory."""
    shared = {
        id(p): nn.Parameter(p.detach()) for p in network.parameters()
    }
    return copy.deepcopy(network, shared)


class Engine:
    """Turns (4, side, side) uint8 inputs into (side, side) maps.

    It takes the network over: frozen, moved to the device and, in
    bfloat16, cast once instead of at every use.
    """

    def __init__(
        self, network: Network, device: torch.device | None = None
    ):
        hardware.keep_freed_memory()
        self.config = config = network.config
        self.device = device = device or hardware.default_device()
        self.precision = hardware.resolve_precision(
            config.precision, device
        )
        if self.precision == "bfloat16":
            for module in network.modules():
                if isinstance(module, MULTIPLIERS):
                    module.bfloat16()
        self.network = network.eval().requires_grad_(False).to(device)
        pixels = GPU_PIXELS if device.type == "cuda" else CPU_PIXELS
        self.batch_size = max(pixels // config.side**2, 1)
        self.replay = Replay()

    @torch.no_grad()
    def eager(self, x: Tensor) -> Tensor:
        with hardware.autocast(self.precision, self.device):
            return self.network.predict(x[:, :3] / 255, x[:, 3:] / 255)

    def __call__(self, inputs: Iterable[Array]) -> Iterator[Array]:
        inputs = iter(inputs)
        graphs = self.device.type == "cuda" and self.network.fixed_work
        for first in inputs:
            rest = islice(inputs, self.batch_size - 1)
            batch = np.stack(list(chain([first], rest)))
            x = torch.from_numpy(batch).to(self.device)
            maps = (
                self.replay(self.eager, x) if graphs else self.eager(x)
            )
            yield from maps[:, 0].cpu().numpy()
