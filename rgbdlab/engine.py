"""A network made ready to predict quickly on the device at hand."""

import copy
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import torch
from numpy import ndarray as Array
from torch import Tensor, nn

from rgbdlab import hardware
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
        self.last_size = 0
        self.graph: (
            tuple[torch.cuda.CUDAGraph, Tensor, Tensor] | None
        ) = None

    @torch.no_grad()
    def eager(self, x: Tensor) -> Tensor:
        with hardware.autocast(self.precision, self.device):
            return self.network.predict(x[:, :3] / 255, x[:, 3:] / 255)

    def replay(self, x: Tensor) -> Tensor:
        """Launch all of a batch's kernels as one CUDA graph.

        Sampling launches thousands of small kernels, and issuing each
        from Python would leave the GPU waiting.
        """
        if self.graph is None or self.graph[1].shape != x.shape:
            graph, x_in = torch.cuda.CUDAGraph(), x.clone()
            with torch.cuda.graph(graph):
                self.graph = graph, x_in, self.eager(x_in)
        graph, x_in, out = self.graph
        x_in.copy_(x)
        graph.replay()
        return out

    def __call__(self, inputs: Iterable[Array]) -> Iterator[Array]:
        inputs = iter(inputs)
        graphs = self.device.type == "cuda" and self.network.fixed_work
        for first in inputs:
            rest = islice(inputs, self.batch_size - 1)
            batch = np.stack(list(chain([first], rest)))
            x = torch.from_numpy(batch).to(self.device)
            # A batch size's first run warms it up for capture.
            repeat, self.last_size = len(x) == self.last_size, len(x)
            maps = (
                self.replay(x) if graphs and repeat else self.eager(x)
            )
            yield from maps[:, 0].cpu().numpy()
