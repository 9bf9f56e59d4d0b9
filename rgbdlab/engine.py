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


def for_inference(network: Network, precision: str) -> Network:
    """A copy that shares the original's memory where it can.

    In bfloat16 the weights are cast here, once, not at every use.
    """
    shared = {
        id(p): nn.Parameter(p.detach(), requires_grad=False)
        for p in network.parameters()
    }
    network = copy.deepcopy(network, shared).eval()
    for module in network.modules():
        if precision == "bfloat16" and isinstance(module, MULTIPLIERS):
            module.bfloat16()
    return network


class Engine:
    """Turns (4, side, side) uint8 inputs into (side, side) maps."""

    def __init__(
        self, network: Network, device: torch.device | None = None
    ):
        hardware.keep_freed_memory()
        self.config = config = network.config
        self.device = device = device or hardware.default_device()
        self.precision = hardware.resolve_precision(
            config.precision, device
        )
        self.network = for_inference(network, self.precision).to(device)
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

        Sampling launches some 20,000 small kernels, and Python cannot
        issue them as fast as a GPU runs them.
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
