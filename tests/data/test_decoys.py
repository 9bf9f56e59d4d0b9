import numpy as np
import torch

from rgbdlab.data.decoys import camouflage, poster

X = torch.zeros(5, 64, 64, dtype=torch.uint8)
X[:, 20:40, 20:40] = 255


def test_camouflage_dims_the_object_in_colour_alone():
    rng = np.random.default_rng(0)
    veiled = torch.stack([camouflage(X, rng) for _ in range(20)])
    assert (veiled[:, 3:] == X[3:]).all()
    assert veiled[:, :3, 20:40, 20:40].float().mean() < 100


def test_a_pasted_object_is_salient_only_if_it_has_depth():
    rng, other = np.random.default_rng(0), torch.full_like(X, 200)
    real = []
    for _ in range(60):
        x = poster(X, other, rng)
        assert (x[:, 20:40, 20:40] == 255).all() and (x[0] == 200).any()
        assert torch.equal(x[3] > 0, x[4] > 0)
        real.append(not torch.equal(x[4], X[4]))
    assert 10 < sum(real) < 30
