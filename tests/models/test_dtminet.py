"""Each equation of DTMINet against a slow, literal version."""

import pytest
import timm
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

from rgbdlab.config import configure
from rgbdlab.models import build
from rgbdlab.models.dtminet import cmi, decoder
from rgbdlab.models.dtminet.afe import AFE
from rgbdlab.models.dtminet.encoders import Stream
from rgbdlab.models.dtminet.gma import GMA
from rgbdlab.models.dtminet.quality import QualityGates

CONFIG = configure("dtminet")
WIDTHS, SIDES = [8, 16, 24, 32, 32], [16, 8, 4, 2, 2]


def close(ours, literal):
    assert_close(ours, literal, atol=1e-4, rtol=1e-4)


def ca(module, u):
    w_1, b_1, w_2, b_2 = module.parameters()
    hidden = (u.mean((2, 3)) @ w_1.T + b_1).relu()
    return u * (hidden @ w_2.T + b_2).sigmoid()[:, :, None, None]


def cat(maps, side):
    return torch.cat(
        [F.interpolate(f, side, mode="bilinear") for f in maps], 1
    )


def layer(m, y, other):
    """Eqs. 4-7, by way of torch's own multi-head attention."""
    mha = nn.MultiheadAttention(64, 2, batch_first=True)
    mha.in_proj_weight.data = torch.cat(
        [m.q.weight, m.k.weight, m.v.weight]
    )
    mha.in_proj_bias.data = torch.cat([m.q.bias, m.k.bias, m.v.bias])
    mha.out_proj = m.out
    y = m.norm_1(mha(other, y, y)[0] + y)
    return m.norm_2(m.mlp(y) + y)


def tokens(a):
    return torch.stack(
        [a[..., y, x] for y in range(3) for x in range(3)], 1
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@torch.no_grad()
def test_swin_stages_eqs_1_and_2_equal_timm_s():
    stream = Stream(configure("dtminet", "laptop", side=160)).eval()
    stock = timm.create_model(
        "swin_tiny_patch4_window7_224.ms_in1k",
        pretrained=True,
        img_size=160,
        window_size=5,
    ).eval()
    x = torch.randn(1, 3, 160, 160)
    y = stock.patch_embed(x)
    expected = [y]
    for here, following in zip(stock.layers, stock.layers[1:]):
        y = following.downsample(here.blocks(y))
        expected.append(y)
    expected.append(stock.layers(expected[0]))
    for ours, theirs in zip(stream(x), expected, strict=True):
        close(ours, theirs.permute(0, 3, 1, 2))


@torch.no_grad()
def test_vgg_stages_equal_timm_s():
    stream = Stream(configure("dtminet", "laptop", backbone="vgg16"))
    stock = timm.create_model("vgg16.tv_in1k", True, features_only=True)
    x = torch.randn(1, 3, 64, 64)
    close(stream(x), stock(x)[:5])


def test_afe(scramble):
    m, f = scramble(AFE(32)), torch.randn(2, 32, 4, 4)
    s = F.conv2d(f.max(1, True).values, m.spatial.weight, padding=1)
    close(m(f), ca(m.channel, f + f * s.sigmoid()))


def test_cmi_eqs_3_to_9(scramble):
    m = scramble(cmi.CMI(64, 64, 3))
    a_r, a_d = torch.randn(2, 2, 64, 3, 3)
    y_r, y_d = (
        tokens(a_r) + m.rgb.position,
        tokens(a_d) + m.depth.position,
    )
    z_r, z_d = layer(m.cross_r, y_r, y_d), layer(m.cross_d, y_d, y_r)
    f_rd, f_dr = m(a_r, a_d)
    close(tokens(f_rd), tokens(a_r) + layer(m.self_r, z_r, z_r))
    close(tokens(f_dr), tokens(a_d) + layer(m.self_d, z_d, z_d))


def test_only_queries_cross_between_the_streams():
    m, (a, b) = cmi.Layer(64), torch.randn(2, 1, 9, 64)
    uniform = torch.randn(64).expand(1, 9, 64)
    close(m(uniform, a), m(uniform, b))
    assert not torch.allclose(m(a, a), m(a, b), atol=1e-3)


def test_joint_cmi(scramble):
    m = scramble(cmi.JointCMI(64, 64, 3))
    a = torch.randn(2, 2, 64, 3, 3)
    y = torch.cat([tokens(a[0]), tokens(a[1])], 1)
    z = y + torch.cat([m.rgb.position, m.depth.position])
    for part in m.first, m.second:
        z = layer(part, z, z)
    close(torch.cat([tokens(f) for f in m(*a)], 1), y + z)


@pytest.mark.parametrize("inner", [64, 32])
def test_cmi_starts_as_an_identity(inner):
    a = tuple(torch.randn(2, 2, 64, 3, 3))
    close(cmi.CMI(64, inner, 3)(*a), a)


def test_gma_eqs_10_to_12(scramble):
    m, (f_rd, f_dr) = scramble(GMA(8, 8), 1), torch.randn(2, 2, 8, 3, 3)
    w_1, b_1, w_2, b_2 = m.parameters()
    r, d = tokens(f_rd), tokens(f_dr)
    h = F.gelu(torch.cat([r, d], 2) @ w_1.T + b_1)
    g = F.gelu(h @ w_2.T + b_2).sigmoid()
    close(tokens(m(f_rd, f_dr)), g * r + (1 - g) * d)
    assert 0.457 < g.min() < 0.46


def test_quality_gates(scramble):
    m = scramble(QualityGates(8, 32, 2))
    (r_1, d_1), d_5 = (
        torch.randn(2, 2, 8, 8, 8),
        torch.randn(2, 32, 2, 2),
    )
    r, d, ratios = m.rgb(r_1), m.depth(d_1), []
    for _ in range(3):
        ratios.append(
            (r * d).sum((2, 3)) / ((r + d).sum((2, 3)) + 1e-9)
        )
        r, d = F.max_pool2d(r, 2), F.max_pool2d(d, 2)
    alpha = m.alpha(torch.cat(ratios, 1)).sigmoid().view(2, 2, 1, 1)
    close(m(r_1, d_1, d_5), alpha * m.beta(d_5).sigmoid())


def test_encoders_add_early_and_feed_back_late(scramble):
    m = scramble(build(CONFIG).encoder, 0.05)
    rgb, depth = torch.randn(2, 2, 3, 64, 64)
    f_cm, raw = m(rgb, depth)
    f_r, f_d = m.rgb(rgb), m.depth(depth)

    def enhanced(i):
        return m.rgb.afe[i](f_r[i]), m.depth.afe[i](f_d[i])

    close(raw[:4], f_r[:4])
    for i in range(3):
        a_r, a_d = enhanced(i)
        close(f_cm[i], a_r + a_d + a_r * a_d)
    f_rd, f_dr = m.cmi["3"](*enhanced(3))
    close(f_cm[3], m.fuse[3](f_rd, f_dr))
    f_r[4], f_d[4] = m.rgb.stages[4](f_rd), m.depth.stages[4](f_dr)
    close(f_cm[4], m.fuse[4](*m.cmi["4"](*enhanced(4))))


def pyramid():
    return [torch.randn(2, c, s, s) for c, s in zip(WIDTHS, SIDES)]


def test_skip_convolution_eq_13(scramble):
    m, f = scramble(decoder.SkipConv(WIDTHS, 8)), pyramid()
    joined = cat([m.equalise[i](f[i]) for i in range(3)], 16)
    close(m(f), m.out(ca(m.ca, joined)))


@pytest.mark.parametrize("kind", ["dense", "no-history", "plain"])
def test_decoder_eqs_14_to_17(scramble, kind):
    m, f_cm = scramble(decoder.Decoder(WIDTHS, kind)).train(), pyramid()
    f_dec = {4: f_cm[4]} if kind == "plain" else {}
    for i in 3, 2, 1, 0:
        stage, own = m.stages[i], [f_cm[i]]
        if kind != "plain":
            res = stage.res.conv(cat(f_cm[i + 1 :], SIDES[i]))
            f_res = stage.res_out(stage.res.norm(res).relu())
            own = [f_cm[i] * f_res + f_cm[i], f_cm[i]]
        last = 3 if kind == "dense" else i + 1
        history = [f_dec[j] for j in sorted(f_dec) if j <= last]
        f_ca = ca(stage.gather.ca, cat(own + history, SIDES[i]))
        f_dec[i] = stage.out(
            stage.gather.norm(stage.gather.conv(f_ca)).relu()
        )
    close(m(f_cm), f_dec[0])


def test_heads_eqs_18_and_19(scramble):
    m, seen = scramble(build(CONFIG), 0.02), []
    for part in m.decoder, m.skip:
        part.register_forward_hook(lambda *call: seen.append(call[2]))
    s, e = m.logits(torch.rand(2, 3, 64, 64), torch.rand(2, 1, 64, 64))
    close(s, cat([m.saliency(torch.cat(seen, 1))], 64))
    close(e, cat([m.edge(seen[0])], 64))


@pytest.mark.parametrize("modality, unused", [("rgb", 1), ("depth", 0)])
def test_a_single_modality_never_sees_the_other(modality, unused):
    network = build(CONFIG.replace(modality=modality)).eval()
    inputs = [torch.rand(1, 3, 64, 64), torch.rand(1, 1, 64, 64)]
    inputs[unused] *= torch.nan
    assert network.predict(*inputs).isfinite().all()
