"""Both networks at full size, with their real pretrained weights."""

import pytest
import torch

from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments.variants import VARIANTS, variant
from rgbdlab.models import build
from rgbdlab.training import Trainer


def count(*modules):
    return sum(p.numel() for m in modules for p in m.parameters())


def trainer(network):
    config = configure(
        network, "paper", scenes=2, batch_size=1, steps=1
    )
    return Trainer(config, load_splits(config))


def assert_takes_a_step(trainer, moves, stays=None):
    before = moves.clone(), None if stays is None else stays.clone()
    trainer.fit()
    assert 0 < trainer.history.losses[0] < 5
    assert not torch.equal(moves, before[0])
    assert stays is None or torch.equal(stays, before[1])


def test_diffrgbd():
    t = trainer("diffrgbd")
    m, e = t.network, t.network.encoder
    # Counted in the authors' release, which holds the trunk twice
    assert 2 * count(e.trunk) == 424_298_592
    assert count(e.adapt_r, e.adapt_d) == 3_428_832
    assert count(m.gates) == 68_505_762
    assert count(m.mdam) == 19_414_088
    assert count(m.time) == 166_608
    assert count(m.tcem) == 6_167_088
    assert count(m.mask_encoder.enhance) == 15_241_122
    assert count(m.mask_encoder) == 15_241_122 + 23_988_528
    # We leave out the ten bias vectors that a BatchNorm would cancel.
    biases = 2 * (288 + 576 + 1152 + 576 + 1152)
    assert count(m.fusion) + biases == 79_939_008
    assert count(m.tsrm) == 94_563_463
    assert count(m.decoder) == 6_599_179
    assert count(m) + biases == 530_162_974
    trainable = [p for p in m.parameters() if p.requires_grad]
    assert sum(p.numel() for p in trainable) + biases == 318_013_678
    assert_takes_a_step(t, e.adapt_d[0].up.bias, e.trunk.pos_embed)


def test_dtminet():
    t = trainer("dtminet")
    m, e = t.network, t.network.encoder
    parts = [
        count(e.rgb.stages, e.depth.stages),
        count(e.rgb.afe, e.depth.afe),
        count(e.cmi),
        count(e.fuse),
        count(m.decoder),
        count(m.skip, m.saliency, m.edge),
        count(m),
    ]
    millions = [173.8, 2.5, 101.4, 6.3, 40.5, 0.5, 324.9]
    assert [n / 1e6 for n in parts] == pytest.approx(millions, abs=0.06)
    assert_takes_a_step(t, next(e.depth.stages.parameters()))


@pytest.mark.parametrize(
    "network, name", [(n, v) for n in VARIANTS for v in VARIANTS[n]]
)
def test_every_variant_s_shapes_fit(network, name):
    config = variant(network, "paper", name, pretrained=False)
    with torch.device("meta"):
        x = torch.empty(2, 1, config.side, config.side)
        batch = {"depth": x, "mask": x, "damaged": x}
        loss = build(config).loss(
            batch | {"rgb": x.expand(-1, 3, -1, -1)}
        )
    assert loss.shape == ()
