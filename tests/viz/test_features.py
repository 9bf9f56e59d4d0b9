import numpy as np
import pytest
import torch
from torch import nn

from rgbdlab.errors import InputError
from rgbdlab.viz.features import capture, heatmaps, principal, strength


def test_capture_keeps_each_call_as_it_was_and_then_lets_go():
    network = nn.Sequential(nn.Identity(), nn.ReLU(inplace=True))
    with capture(network, "0") as seen:
        for value in -1.0, 2.0:
            network(torch.tensor(value))
    network(torch.tensor(3.0))
    assert [call.output.item() for call in seen["0"]] == [-1, 2]


def test_an_unknown_module_leaves_no_hooks_behind():
    network = nn.Sequential(nn.Identity())
    with pytest.raises(InputError, match="no module 'x'"):
        capture(network, "0", "x").__enter__()
    assert not network[0]._forward_hooks


def test_strength():
    f = torch.tensor([1.0, -7.0]).view(2, 1, 1)
    assert strength(f).item() == 5


def test_heatmaps_share_one_scale():
    a, b = heatmaps([np.array([[0, 1]]), np.array([[1, 2]])])
    assert np.array_equal(a[0, 1], b[0, 0])
    assert not np.array_equal(a[0, 1], b[0, 1])


def test_the_main_direction_is_painted_red():
    f = 0.01 * torch.randn(8, 4, 4)
    f[5, :, :2] += 1
    red = principal(f)[0][..., 0]
    assert abs(red[:, :2].mean() - red[:, 2:].mean()) > 0.9
