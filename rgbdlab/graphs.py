"""CUDA graphs: all the kernels of a function, launched as one.

A sampler or a training step launches thousands of small kernels, and
issuing each from Python would leave the GPU waiting.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class Replay:
    """Calls one function, whose work depends only on its inputs' size.

    A size's first run is a plain one, which warms it up. If the next
    call repeats the size, it is captured, and replayed from then on.
    Each replay overwrites the tensors that the last one returned.
    """

    def __init__(self) -> None:
        self.graph: torch.cuda.CUDAGraph | None = None
        self.inputs: list[Tensor] = []
        self.last_size = 0

    def __call__(self, function: Callable[..., Any], *x: Tensor) -> Any:
        size = len(x[0])
        repeat, self.last_size = size == self.last_size, size
        if self.graph is None or size != len(self.inputs[0]):
            if not repeat:
                return function(*x)
            graph, inputs = (
                torch.cuda.CUDAGraph(),
                [*map(torch.clone, x)],
            )
            # A loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(
                graph, capture_error_mode="thread_local"
            ):
                self.output = function(*inputs)
            self.graph, self.inputs = graph, inputs
        for slot, value in zip(self.inputs, x):
            slot.copy_(value)
        self.graph.replay()
        return self.output
