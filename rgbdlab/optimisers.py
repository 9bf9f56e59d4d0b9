"""How gradients become updates: the optimiser and its schedule."""

import math
from typing import Any

import torch
from torch import Tensor

from rgbdlab.config import Config
from rgbdlab.models import Network


def orthogonalise(m: Tensor) -> Tensor:
    """Bring a matrix's singular values near 1 (Jordan et al., 2024).

    Five Newton-Schulz steps, taken on the small Gram matrix, since a
    convolution's kernel is many times wider than it is tall.
    """
    if len(m) > m.shape[1]:
        return orthogonalise(m.T).T
    m = m / m.norm().clamp(min=1e-7)
    gram = m @ m.T
    total = eye = torch.eye(len(m), device=m.device)
    for _ in range(5):
        z = 3.4445 * eye - 4.7750 * gram + 2.0315 * gram @ gram
        total, gram = z @ total, z @ gram @ z
    return total @ m


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for matrices, and AdamW for the rest.

    Every direction of a weight matrix then learns at one pace, which
    counts most in a short run. torch's and timm's versions work in
    bfloat16, which many CPUs can only emulate.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for p in group["params"]:
                rows, columns = len(p), p[0].numel()
                if p.grad is None or min(rows, columns) < 8:
                    continue
                state = self.state[p]
                if not state:
                    state["momentum"] = torch.zeros_like(p)
                momentum = state["momentum"].lerp_(p.grad, 0.05)
                ahead = p.grad.lerp(momentum, 0.95).flatten(1)
                update = orthogonalise(ahead)
                # As large as AdamW's usual update, so lr means the same
                size = 0.2 * max(rows, columns) ** 0.5
                p.mul_(1 - group["lr"] * group["weight_decay"])
                p.sub_(update.reshape_as(p), alpha=group["lr"] * size)
                p.grad = None  # hides it from AdamW
        super().step()


def lr_factor(config: Config, step: int) -> float:
    """The learning rate at a step, as a share of the peak."""
    warmup = int(config.warmup * config.steps)
    if step < warmup:
        return (step + 1) / warmup
    done = (step - warmup) / (config.steps - warmup)
    if config.decay == "step":
        return 1.0 if done < 0.5 else 0.1
    if config.decay == "linear":
        return 1 - done
    return 0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2


def make_optimiser(network: Network) -> torch.optim.AdamW:
    """With a rate of its own for the pretrained weights."""
    config = network.config
    backbone = set(network.backbone_parameters())
    trained = [p for p in network.parameters() if p.requires_grad]
    groups = [
        {"params": params, "peak": config.lr * factor}
        for params, factor in [
            ([p for p in trained if p not in backbone], 1),
            ([p for p in trained if p in backbone], config.backbone_lr),
        ]
    ]
    kind = Muon if config.optimiser == "muon" else torch.optim.AdamW
    return kind(
        groups,
        betas=(0.9, config.beta2),
        weight_decay=config.weight_decay,
        fused=True,
    )
