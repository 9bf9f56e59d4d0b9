import math

import numpy as np
import pytest
import torch

from rgbdlab import losses


def test_eq_17_pixel_by_pixel():
    logits = torch.randn(2, 1, 20, 36)
    mask = torch.zeros_like(logits)
    mask[0, 0, 3:15, 5:30], mask[1, 0, :4] = 1, 0.7
    expected = []
    for z, g in zip(logits[:, 0].numpy(), mask[:, 0].numpy()):
        padded, sums = np.pad(g, 15), np.zeros(4)
        for (y, x), truth in np.ndenumerate(g):
            box = padded[y : y + 31, x : x + 31].sum() / 961
            w, p = (
                1 + 5 * abs(box - truth),
                1 / (1 + math.exp(-z[y, x])),
            )
            bce = -truth * math.log(p) - (1 - truth) * math.log(1 - p)
            sums += w * np.array(
                [1, bce, p * truth, p + truth - p * truth]
            )
        expected.append(
            sums[1] / sums[0] + 1 - (sums[2] + 1) / (sums[3] + 1)
        )
    loss = losses.structure_loss(logits, mask).item()
    assert loss == pytest.approx(np.mean(expected), rel=1e-5)


def test_edges_are_a_band_on_both_sides_of_the_outline():
    mask = torch.zeros(1, 1, 6, 6)
    mask[..., 2:, 3:] = 1
    assert losses.edge_labels(mask)[0, 0].tolist() == [
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 1],
        [0, 0, 1, 1, 1, 1],
        [0, 0, 1, 1, 0, 0],
        [0, 0, 1, 1, 0, 0],
        [0, 0, 1, 1, 0, 0],
    ]


def test_eqs_20_to_22_by_hand():
    mask = torch.zeros(1, 1, 8, 8)
    mask[..., 6:] = 1  # a quarter is object, and a quarter is edge
    s, e = (torch.full_like(mask, p).logit() for p in (0.2, 0.6))
    l_s = -0.25 * math.log(0.2) - 0.75 * math.log(0.8)
    l_e = -0.25 * math.log(0.6) - 0.75 * math.log(0.4)
    assert losses.saliency_edge_loss(s, None, mask) == pytest.approx(
        l_s
    )
    assert losses.saliency_edge_loss(s, e, mask) == pytest.approx(
        l_s + l_e
    )


@pytest.mark.parametrize("rows", [0, 1, 8])
@pytest.mark.parametrize("logit", [-1e4, 1e4])
def test_extreme_masks_and_logits_stay_finite(rows, logit):
    mask = torch.zeros(1, 1, 8, 8)
    mask[..., :rows, :rows] = 1
    z = torch.full_like(mask, logit)
    assert losses.structure_loss(z, mask).isfinite()
    assert losses.saliency_edge_loss(z, z, mask).isfinite()
