import math

import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from rgbdlab import diffusion as d

SHIFT = d.resolution_shift(352)
# T = 10 at 352 pixels, from the authors' release: λ, α, σ, the weights
# of x_t and of the estimate in the mean, and the noise added.
REFERENCE = torch.tensor(
    [
        [-18.4095, 0.0001, 1.0000, 0.0035, 0.0289, 0.9996],
        [-7.0892, 0.0289, 0.9996, 0.4877, 0.0450, 0.8712],
        [-5.6556, 0.0590, 0.9983, 0.6364, 0.0547, 0.7667],
        [-4.7570, 0.0923, 0.9957, 0.6985, 0.0665, 0.7065],
        [-4.0479, 0.1310, 0.9914, 0.7212, 0.0844, 0.6759],
        [-3.4095, 0.1789, 0.9839, 0.7165, 0.1145, 0.6664],
        [-2.7710, 0.2427, 0.9701, 0.6811, 0.1706, 0.6712],
        [-2.0620, 0.3359, 0.9419, 0.5913, 0.2893, 0.6721],
        [-1.1634, 0.4879, 0.8729, 0.3680, 0.5735, 0.5741],
        [0.2702, 0.7531, 0.6579, 0.0000, 1.0000, 0.0030],
    ],
    dtype=torch.float64,
)
times = st.floats(0, 1)


def level(t):
    return d.log_snr(torch.tensor(t, dtype=torch.float64), SHIFT)


def test_reference_table():
    lam = d.noise_levels(10, SHIFT)
    of_x, std = d.posterior(1, 0, lam[:-1], lam[1:])
    of_estimate, _ = d.posterior(0, 1, lam[:-1], lam[1:])
    columns = lam[:-1], *d.alpha_sigma(lam[:-1]), of_x, of_estimate, std
    assert_close(torch.stack(columns, 1), REFERENCE, atol=6e-5, rtol=0)
    assert lam[-1].item() == pytest.approx(11.5905, abs=6e-5)


@given(times, st.floats(0.01, 0.99))
def test_eqs_1_4_and_5_as_printed(t, share):
    lam_t, lam_s = level(0.01 + 0.99 * t), level(share * t)
    bar_t, bar_s = lam_t.sigmoid().item(), lam_s.sigmoid().item()
    a = bar_t / bar_s
    mean = math.sqrt(a) * (1 - bar_s) / (1 - bar_t) * 0.3
    mean += math.sqrt(bar_s) * (1 - a) / (1 - bar_t) * -0.8
    variance = (1 - bar_s) / (1 - bar_t) * (1 - a)
    ours = (
        *d.posterior(0.3, -0.8, lam_t, lam_s),
        *d.transition(lam_s, lam_t),
    )
    printed = mean, variance**0.5, a**0.5, (1 - a) ** 0.5
    assert list(map(float, ours)) == pytest.approx(printed, rel=1e-6)


def test_a_chain_of_transitions_has_the_moments_of_eq_2():
    lam = d.noise_levels(10, SHIFT).flip(0)[:4]
    x = d.diffuse(torch.ones(400_000), lam[0], torch.randn(400_000))
    for lam_s, lam_t in zip(lam, lam[1:]):
        scale, std = d.transition(lam_s, lam_t)
        x = scale * x + std * torch.randn_like(x)
    assert x.mean().item() == pytest.approx(0.3359, abs=0.005)
    assert x.std().item() == pytest.approx(0.9419, abs=0.005)


def test_the_posterior_is_the_forward_chain_seen_backwards():
    lam_s, lam_t = level(0.1), level(0.2)
    x_s = d.diffuse(
        torch.ones(2_000_000), lam_s, torch.randn(2_000_000)
    )
    scale, std = d.transition(lam_s, lam_t)
    x_t = scale * x_s + std * torch.randn_like(x_s)
    kept = x_s[(x_t - 1.2).abs() < 0.04]
    mean, std = d.posterior(1.2, 1.0, lam_t, lam_s)
    assert kept.mean().item() == pytest.approx(mean.item(), abs=0.01)
    assert kept.std().item() == pytest.approx(std.item(), abs=0.01)


@pytest.mark.parametrize(
    "sampler, oracle",
    [("ancestral", DDPMScheduler), ("ddim", DDIMScheduler)],
)
def test_samplers_agree_with_diffusers(sampler, oracle):
    levels = d.noise_levels(10, SHIFT)
    bars = levels.flip(0).sigmoid()
    scheduler = oracle(11, prediction_type="sample", clip_sample=False)
    scheduler.alphas_cumprod = bars
    scheduler.set_timesteps(11)

    def denoise(x, lam):
        return (x + 0.1 * lam).tanh()

    def draw(generator):
        return torch.randn(
            1, 1, 8, 8, generator=generator, dtype=bars.dtype
        )

    ours, theirs = (torch.Generator().manual_seed(1) for _ in range(2))
    x = draw(theirs)
    steps = list(d.sample(denoise, lambda: draw(ours), levels, sampler))
    assert len(steps) == 10
    for index, step in zip(range(10, 0, -1), steps):
        assert_close(step.x_t, x, atol=1e-6, rtol=0)
        estimate = denoise(x, levels[10 - index])
        x = scheduler.step(
            estimate, index, x, generator=theirs
        ).prev_sample


@pytest.mark.parametrize("sampler", ["ancestral", "ddim"])
def test_an_ideal_denoiser_samples_the_data(sampler):
    def denoise(x, lam):  # E[x_0 | x_t] when P(x_0 = 1) = 0.8
        alpha, sigma = d.alpha_sigma(lam)
        return (alpha * x / sigma**2 + math.log(4) / 2).tanh()

    levels = d.noise_levels(200)
    *_, last = d.sample(
        denoise, lambda: torch.randn(20_000), levels, sampler
    )
    assert (last.x_0 > 0).float().mean() == pytest.approx(
        0.8, abs=0.015
    )
    assert last.x_0.abs().min() > 0.99


def test_each_estimate_settles_on_its_own():
    paths = [[0, 0], [0.01, 0.5], [0.9, 0.8], [0.9, 0.81], [0, 0]]
    steps = (d.Step(0, 0, torch.tensor(p)[:, None]) for p in paths)
    kept = list(d.until_settled(steps, 0.01))
    assert len(kept) == 4
    assert kept[-1].x_0.flatten().tolist() == pytest.approx(
        [0.01, 0.81]
    )
