import pytest
import torch
from timm.optim.muon import zeropower_via_newtonschulz

from rgbdlab.config import configure
from rgbdlab.optimisers import Muon, lr_factor, orthogonalise


@pytest.mark.parametrize(
    "decay, warmup, factors",
    [
        ("step", 0, [1, 1, 0.1, 0.1]),
        ("cosine", 0, [1, 0.855018, 0.505, 0.154982]),
        ("linear", 0.5, [0.5, 1, 1, 0.5]),
    ],
)
def test_schedules(decay, warmup, factors):
    config = configure("dtminet", steps=4, decay=decay, warmup=warmup)
    ours = [lr_factor(config, step) for step in range(4)]
    assert ours == pytest.approx(factors, abs=1e-6)


@pytest.mark.parametrize("rank", [1, 3, 40])
@pytest.mark.parametrize("shape", [(24, 600), (96, 16), (32, 32)])
def test_orthogonalising_agrees_with_timm(shape, rank):
    m = torch.randn(shape[0], rank) @ torch.randn(rank, shape[1])
    theirs = zeropower_via_newtonschulz(
        m, 5, [(3.4445, -4.7750, 2.0315)], dtype=torch.float64
    )
    assert (orthogonalise(m) - theirs).abs().max() < 0.01


def test_muon_follows_torch_s_and_leaves_vectors_to_adamw():
    ours, theirs = torch.nn.Linear(40, 12), torch.nn.Linear(40, 12)
    theirs.load_state_dict(ours.state_dict())
    shared = {"lr": 0.1, "weight_decay": 0.1}
    optimisers = [
        Muon(ours.parameters(), **shared),
        torch.optim.AdamW([theirs.bias], **shared),
        torch.optim.Muon(
            [theirs.weight], adjust_lr_fn="match_rms_adamw", **shared
        ),
    ]
    for _ in range(3):
        for a, b in zip(ours.parameters(), theirs.parameters()):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours.bias, theirs.bias)
    # Each step moves a weight by about 0.02; torch's are in bfloat16.
    assert (ours.weight - theirs.weight).abs().max() < 0.004
