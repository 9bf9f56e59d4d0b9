"""Gaussian diffusion in continuous time (DiffRGBD Eqs. 1-6).

Nothing here knows about a network. A noise level is its log
signal-to-noise ratio λ = ln(α² / σ²); the paper's ᾱ_t is α² and its
1 - ᾱ_t is σ². Levels broadcast against the maps that they act on.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

LOG_SNR_LIMIT = 15.0


def log_snr(t: Tensor, shift: float = 0.0) -> Tensor:
    """The shifted cosine schedule λ(t), for t in [0, 1].

    It falls from 15 + shift (clean) to -15 + shift (pure noise). The
    result is float64, because tan is steep at t = 1.
    """
    a = math.atan(math.exp(-LOG_SNR_LIMIT / 2))
    b = math.atan(math.exp(LOG_SNR_LIMIT / 2))
    return -2 * torch.tan(a + t.double() * (b - a)).log() + shift


def resolution_shift(side: int, noise_side: int = 64) -> float:
    """The shift that makes a large map as noisy as a small one.

    Averaging k×k pixels divides the noise variance by k², so a map k
    times wider needs a λ that is lower by 2 ln k.
    """
    return 2 * math.log(noise_side / side)


def noise_levels(steps: int, shift: float = 0.0) -> Tensor:
    """λ at t = 1, 1 - 1/T, ..., 0: shape (T + 1,)."""
    t = torch.linspace(1, 0, steps + 1, dtype=torch.float64)
    return log_snr(t, shift)


def alpha_sigma(lam: Tensor) -> tuple[Tensor, Tensor]:
    """The scales of signal and noise; α² + σ² = 1."""
    return lam.sigmoid().sqrt(), (-lam).sigmoid().sqrt()


def diffuse(x_0: Tensor, lam: Tensor, eps: Tensor) -> Tensor:
    """A draw from q(x_t | x_0), given standard noise (Eq. 2)."""
    alpha, sigma = alpha_sigma(lam)
    return alpha * x_0 + sigma * eps


def transition(lam_s: Tensor, lam_t: Tensor) -> tuple[Tensor, Tensor]:
    """Scale and noise s.d. of q(x_t | x_s) for s < t (Eq. 1)."""
    alpha_s, _ = alpha_sigma(lam_s)
    alpha_t, sigma_t = alpha_sigma(lam_t)
    kappa = -torch.expm1(lam_t - lam_s)
    return alpha_t / alpha_s, sigma_t * kappa.sqrt()


def posterior(
    x_t: Tensor, x_0: Tensor, lam_t: Tensor, lam_s: Tensor
) -> tuple[Tensor, Tensor]:
    """Mean (Eq. 5) and s.d. (Eq. 4) of q(x_s | x_t, x_0), s < t."""
    alpha_t, _ = alpha_sigma(lam_t)
    alpha_s, sigma_s = alpha_sigma(lam_s)
    kappa = -torch.expm1(lam_t - lam_s)
    keep = (lam_t - lam_s).exp() * alpha_s / alpha_t
    return keep * x_t + kappa * alpha_s * x_0, sigma_s * kappa.sqrt()


def ddim_step(
    x_t: Tensor, x_0: Tensor, lam_t: Tensor, lam_s: Tensor
) -> Tensor:
    """Move to level s with the noise that x_t already holds."""
    alpha_t, sigma_t = alpha_sigma(lam_t)
    return diffuse(x_0, lam_s, (x_t - alpha_t * x_0) / sigma_t)


class Step(NamedTuple):
    """What the denoiser saw at one level, and its estimate of x_0."""

    lam: Tensor
    x_t: Tensor
    x_0: Tensor


def sample(
    denoise: Callable[[Tensor, Tensor], Tensor],
    noise: Callable[[], Tensor],
    levels: Tensor,
    sampler: str = "ancestral",
) -> Iterator[Step]:
    """Run the reverse process (Eqs. 3 and 6), yielding each step.

    ``denoise(x_t, λ)`` estimates x_0, and ``noise()`` draws standard
    noise. T + 1 levels make T steps; the last estimate is the result.
    """
    x_t = noise()
    for lam_t, lam_s in pairwise(levels):
        x_0 = denoise(x_t, lam_t)
        yield Step(lam_t, x_t, x_0)
        if sampler == "ddim":
            x_t = ddim_step(x_t, x_0, lam_t, lam_s)
        else:
            mean, std = posterior(x_t, x_0, lam_t, lam_s)
            x_t = mean + std * noise()


def until_settled(
    steps: Iterator[Step], tolerance: float
) -> Iterator[Step]:
    """Stop early, once the estimates (B, ...) have stopped moving.

    An estimate is final after a step that moves it by less than
    ``tolerance`` of its range on average, whatever its batch does next.
    """
    last = next(steps)
    yield last
    done = torch.zeros_like(last.x_0, dtype=torch.bool)
    for step in steps:
        x_0 = torch.where(done, last.x_0, step.x_0)
        change = (x_0 - last.x_0).abs().flatten(1).mean(1) / 2
        done[change < tolerance] = True
        yield (last := step._replace(x_0=x_0))
        if done.all():
            return
