"""Record the calls of a network's modules, and make them visible."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib import colormaps
from numpy import ndarray as Array
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from rgbdlab.errors import pick


class Call(NamedTuple):
    inputs: tuple[Any, ...]
    output: Any


@contextmanager
def capture(
    network: nn.Module, *names: str
) -> Iterator[dict[str, list[Call]]]:
    """Record every call of the named submodules, in order.

    A sampler calls each module once a step, so ``seen[name][i]`` is
    step i. Names are those of ``network.named_modules()``.
    """
    modules = dict(network.named_modules())
    seen: dict[str, list[Call]] = {name: [] for name in names}

    def record(
        name: str, _: nn.Module, inputs: Any, output: Any
    ) -> None:
        # Copies, since a later ReLU may work in place
        call = Call(inputs, output)
        seen[name].append(
            tree_map_only(Tensor, torch.detach_copy, call)
        )

    with ExitStack() as hooks:
        for name in seen:
            module = pick(modules, name, "module")
            hook = module.register_forward_hook(partial(record, name))
            hooks.enter_context(hook)
        yield seen


def heat(values: Any, low: float = 0, high: float = 1) -> Array:
    """(..., H, W) values in colour, from dark at low to yellow."""
    shares = (np.asarray(values, float) - low) / (high - low)
    return colormaps["viridis"](shares.clip(0, 1), bytes=True)[..., :3]


def strength(f: Tensor) -> Tensor:
    """How strongly each place responds: the RMS over (..., C, H, W)."""
    return f.square().mean(-3).sqrt()


def heatmaps(maps: Sequence[Any]) -> list[Array]:
    """(H, W) maps in colour, on one scale so that they compare."""
    low, high = min(m.min() for m in maps), max(m.max() for m in maps)
    return [heat(m, float(low), float(high) + 1e-12) for m in maps]


def principal(*maps: Tensor) -> list[Array]:
    """(C, H, W) maps' three main directions of change, as colours.

    Places that look alike have similar features. The colours mean
    nothing else, and only compare between the maps of one call.
    """
    tokens = torch.cat([f.flatten(1).T for f in maps]).double()
    tokens = tokens - tokens.mean(0)
    basis = torch.linalg.eigh(tokens.T @ tokens)[1][:, -3:].flip(1)
    colours = (tokens @ basis).numpy()
    low, high = np.percentile(colours, [2, 98], axis=0)
    colours = ((colours - low) / (high - low + 1e-12)).clip(0, 1)
    ends = np.cumsum([f[0].numel() for f in maps])
    return [
        part.reshape(*f.shape[1:], 3)
        for f, part in zip(maps, np.split(colours, ends))
    ]
