"""Each equation of DiffRGBD against a slow, literal version."""

import math
from itertools import product

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from rgbdlab import diffusion
from rgbdlab.config import configure
from rgbdlab.models import build
from rgbdlab.models.diffrgbd import denoiser, mdam, time
from rgbdlab.models.diffrgbd.encoder import Adapter
from rgbdlab.models.diffrgbd.fusion import FusionBlock
from rgbdlab.models.diffrgbd.tcem import TCEM
from rgbdlab.models.diffrgbd.tsrm import TSRM

CONFIG = configure("diffrgbd", side=64)


def close(ours, literal):
    assert_close(ours, literal, atol=1e-4, rtol=1e-4)


def gelu(x):
    return x * (1 + torch.erf(x / math.sqrt(2))) / 2


def msa(module, u):
    total = 0
    for k, c, s in zip((1, 3, 5), module.convs, module.maps):
        y = F.conv2d(u, c.weight, padding=k // 2)
        pooled = [y.mean(1, True), y.max(1, True).values]
        total += F.conv2d(
            torch.cat(pooled, 1), s.weight, padding=1
        ).sigmoid()
    return total


def test_time_embedding_puts_cosines_first():
    angles = [-3.0, -0.03]  # λ times 10000^(-j/2)
    expected = [*map(math.cos, angles), *map(math.sin, angles)]
    close(
        time.sinusoids(torch.tensor([-3.0]), 4),
        torch.tensor([expected]),
    )


def test_adapter():
    adapter, u = Adapter(8), torch.randn(2, 3, 3, 8)
    (w_1, b_1, w_2, b_2) = adapter.parameters()
    close(adapter(u), u + gelu(gelu(u @ w_1.T + b_1) @ w_2.T + b_2))
    assert torch.equal(Adapter(8, zero=True)(u), u)


@pytest.mark.parametrize("h, w", [(3, 5), (4, 4)])
def test_mdam_eqs_7_to_9(scramble, h, w):
    m = scramble(mdam.MDAM(24, CONFIG))
    mutual, differential = m.branches.values()
    f_r, f_d = torch.randn(2, 2, 24, h, w)
    v = m.v(torch.cat([m.v_r(f_r), m.v_d(f_d)], 1))
    q, k = mutual.q_r(f_r), mutual.k_d(f_d)
    a = torch.zeros_like(q)
    for y, x, i, j in product(range(h), range(w), range(h), range(w)):
        a[..., y, x] += q[..., i, j] * k[..., (y - i) % h, (x - j) % w]
    a = (a - a.mean(1, True)) / (a.var(1, False, True) + 1e-5).sqrt()
    gain, bias = (p.view(-1, 1, 1) for p in mutual.norm.parameters())
    f_mutu = (a * gain + bias) * v[:, :24]
    gap = (differential.k_r(f_r) - differential.q_d(f_d)).abs()
    f_diff = differential.mix(gap).sigmoid() * v[:, 24:]
    e = m.merge(torch.cat([f_mutu, f_diff], 1)).exp()
    f_c = (e[:, :1] * f_mutu + e[:, 1:] * f_diff) / e.sum(1, True)
    close(m(f_r, f_d), f_c)


def test_the_released_mutual_branch_is_a_norm_of_one_channel(scramble):
    branch = scramble(mdam.ConstantAttention(24))
    a = torch.randn(2, 1, 4, 4)
    normed = (a - a.mean(1, True)) / (
        a.var(1, False, True) + 1e-5
    ).sqrt()
    released = normed * torch.randn(24, 1, 1) + branch.beta
    close(branch(a, a).expand_as(released), released)


def test_tcem_eq_10(scramble):
    m = scramble(TCEM(24, 48))
    f_c, tau = torch.randn(2, 48, 3, 4), torch.randn(2, 24)
    f_ct, query = m(f_c, tau)
    close(query, tau @ m.query.weight.T + m.query.bias)
    for b in range(2):
        pixels, pooled = f_c[b].reshape(48, 12).T, []
        for head in torch.arange(48).view(12, 4):
            scores = m.key(pixels)[:, head] @ query[b, head] / 2
            pooled.append(scores.softmax(0) @ m.value(pixels)[:, head])
        close(f_ct[b], f_c[b] + m.out(torch.cat(pooled)).view(48, 1, 1))


def test_tsrm_eqs_11_to_15(scramble):
    m = scramble(TSRM(32, 5, CONFIG), 0.05)
    (x, f), tau = torch.randn(2, 2, 32, 5, 5), torch.randn(2, 24)
    w = (m.filter.real + 1j * m.filter.imag).detach().numpy()
    x_f = torch.tensor(np.fft.irfft2(w * np.fft.rfft2(x), (5, 5)))
    attention = msa(m.spatial[0], x_f * f)
    x_s, f_s = x_f + x_f * attention, f + f * attention
    y = m.channel[0].conv(torch.cat([x_s, f_s], 1)).flatten(2)
    w_1, b_1, w_2, b_2 = m.channel[0].excite.parameters()
    hidden = ((y.mean(2) + y.max(2).values) @ w_1.T + b_1).relu()
    gamma = (hidden @ w_2.T + b_2).sigmoid().view(2, 32, 1, 1)
    x_c, f_c = x_s * gamma, f_s * gamma
    g = gelu(m.time[0](tau)).sigmoid().view(2, 1, 5, 5)
    close(m(x, f, tau), m.out(torch.cat([x_c, f_c], 1)) + g * x_c)


def test_enhancement_eq_16(scramble):
    m = scramble(denoiser.MaskEncoder(24), 0.02)
    f_ct = [torch.randn(2, 24 << i, 16 >> i, 16 >> i) for i in range(4)]
    plain = []
    for block in m.out:
        block.register_forward_hook(lambda *call: plain.append(call[2]))
    levels = m(torch.randn(2, 1, 64, 64), f_ct, torch.randn(2, 24))
    for x, f, level, module in zip(plain, f_ct, levels, m.enhance):
        close(level, x + x * msa(module, f))
    close(levels[3], plain[3])


def test_time_residual(scramble):
    m = scramble(denoiser.TimeResidual(24))
    x, tau = torch.randn(2, 24, 4, 4), torch.randn(2, 24)
    u = m.time[1](tau * tau.sigmoid()).view(2, 48, 1, 1)
    h = F.silu(m.first(x) * (1 + u[:, :24]) + u[:, 24:])
    close(m(x, tau), x + F.silu(m.second(h)))


@pytest.mark.parametrize("mix", [True, False])
def test_fusion_block(scramble, mix):
    m = scramble(FusionBlock(8, mix))
    a, b = torch.randn(2, 4, 6, 6), torch.randn(2, 8, 3, 3)
    p = m.fine[1](F.conv2d(a, m.fine[0].weight, None, 2, 1)).relu()
    r = m.coarse(b)
    both = torch.cat([r + p, r * p] if mix else [r, p], 1)
    close(m(a, b), F.conv2d(both, m.out.weight, padding=1))


def test_upsampling_starts_without_a_checkerboard():
    y = denoiser.Up(8, 4)(torch.randn(1, 8, 3, 3))
    close(y, F.interpolate(y[..., ::2, ::2], scale_factor=2))


def test_x_t_is_injected_through_each_gate():
    network, seen = build(CONFIG.replace(gate_bias=0)), []
    network.encoder.register_forward_pre_hook(
        lambda _, x: seen.extend(x)
    )
    rgb, depth = torch.rand(2, 3, 64, 64), torch.rand(2, 1, 64, 64)
    x_t, lam = torch.randn(2, 1, 64, 64), torch.tensor([-5.0, 2.0])
    network.condition(x_t, lam, rgb, depth)
    mean = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
    std = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    close(seen[0], (rgb - mean) / std + network.gates[0](lam) * x_t)
    close(
        seen[1],
        (depth + network.gates[1](lam) * x_t).repeat(1, 3, 1, 1),
    )


def test_training_noises_the_damaged_mask():
    network, seen = build(CONFIG.replace(noise_side=10**9)), []
    network.mask_encoder.register_forward_pre_hook(
        lambda _, x: seen.append(x[0])
    )
    damaged, mask = torch.rand(2, 2, 1, 64, 64).round()
    batch = {"rgb": torch.rand(2, 3, 64, 64), "depth": mask}
    network.loss(batch | {"mask": mask, "damaged": damaged})
    close(
        seen[0], 2 * damaged - 1
    )  # this schedule adds next to no noise


@torch.no_grad()
def test_prediction_follows_eq_6(scramble):
    network = scramble(build(CONFIG.replace(sampling_steps=3)), 0.03)
    rgb, depth = torch.rand(1, 3, 64, 64), torch.rand(1, 1, 64, 64)
    eps = torch.randn(4, 1, 1, 64, 64, generator=torch.manual_seed(0))
    lam, x = diffusion.noise_levels(3, network.shift).float(), eps[0]
    for i in range(3):
        f_c = network.condition(x, lam[[i]], rgb, depth)
        z = network.denoise(x, lam[[i]], f_c)
        mean, std = diffusion.posterior(x, z.tanh(), lam[i], lam[i + 1])
        x = mean + std * eps[i + 1]
    close(network.predict(rgb, depth), (2 * z).sigmoid())


@pytest.mark.parametrize(
    "settings, encodings, steps",
    [
        ({}, 10, 10),
        ({"inject": "none"}, 1, 10),
        ({"encode_every": 4}, 3, 10),
        ({"exit_tolerance": 1}, 2, 2),
        ({"diffusion": False}, 1, 1),
    ],
)
@torch.no_grad()
def test_how_often_each_half_runs(settings, encodings, steps):
    network, calls = build(CONFIG.replace(**settings)).eval(), []
    network.encoder.register_forward_hook(lambda *_: calls.append("e"))
    network.decoder.register_forward_hook(lambda *_: calls.append("d"))
    network.predict(torch.rand(1, 3, 64, 64), torch.rand(1, 1, 64, 64))
    assert (calls.count("e"), calls.count("d")) == (encodings, steps)
