import re
from functools import cache

import pytest
import torch

from rgbdlab.data.splits import load_splits
from rgbdlab.experiments.variants import TABLES, VARIANTS, variant
from rgbdlab.models import build
from rgbdlab.training import Trainer

ROWS = [row for rows in TABLES.values() for row in rows]
ALL = [(n, v) for n in VARIANTS for v in VARIANTS[n]]

# Parameters whose gradient is zero by construction
KEY_BIAS = r"(key|\.k)\.bias"  # softmax ignores a shift of all scores
# Offsets that reach nothing but a 1×1 convolution and its BatchNorm
NORMALISED_AWAY = r"tsrm\.out\.bias|tcem\.3\.(value|out)\.bias"
SUMMED_THEN_NORMALISED = r"narrow_[rd]\.3\.1\.bias"
SEES_ONLY_ZEROS = r"mask_encoder\.down\.0\.|time\.0\.first\.0\.weight"


def exempt(network, name):
    patterns = [KEY_BIAS, NORMALISED_AWAY]
    if name == "one-pass":  # x_t is 0
        patterns.append(SEES_ONLY_ZEROS)
    if name == "baseline":
        patterns.append(SUMMED_THEN_NORMALISED)
    return re.compile("|".join(patterns))


def new_trainer(network, name):
    config = variant(
        network,
        "smoke",
        name,
        side=96,  # a 2×2 spectrum would have no imaginary part
        scenes=8,
        batch_size=3,
        steps=3,
        precision="float32",
    )
    return Trainer(config, load_splits(config))


@cache
def control_state(network, name):
    trainer = new_trainer(network, name)
    trainer.fit()
    return trainer.network.state_dict()


def without_signal(network, batch):
    """The parameters whose gradient is under 100 times its own noise.

    Scaling the loss by 3 changes nothing but the rounding, so the gap
    between the two gradients measures that noise.
    """
    named = {
        n: p for n, p in network.named_parameters() if p.requires_grad
    }
    loss = network.train().loss(batch)
    once, thrice = (
        torch.autograd.grad(
            k * loss, named, retain_graph=True, materialize_grads=True
        )
        for k in (1, 3)
    )
    return {
        name
        for name, g in once.items()
        if g.norm() <= 100 * (g - thrice[name] / 3).norm()
    }


def on_device(trainer, step):
    device = trainer.accelerator.device
    return {k: v.to(device) for k, v in trainer.batches[step].items()}


def test_the_tables_have_the_papers_rows():
    assert [len(rows) for rows in TABLES.values()] == [
        5,
        9,
        3,
        6,
        12,
        8,
    ]
    assert {(row.network, row.variant) for row in ROWS} == set(ALL)


@pytest.mark.parametrize("network, name", ALL)
def test_every_parameter_learns(network, name):
    trainer = new_trainer(network, name)
    trainer.fit()
    idle = without_signal(trainer.network, on_device(trainer, 3))
    assert not {n for n in idle if not exempt(network, name).search(n)}


def test_that_check_catches_the_release_s_dead_attention():
    trainer = new_trainer("diffrgbd", "full")
    norm = trainer.network.mdam[0].branches["mutual"].norm
    norm.register_forward_pre_hook(  # leave a single channel's worth
        lambda _, x: (x[0][:, :1] - x[0][:, :1]).expand_as(x[0])
    )
    idle = without_signal(trainer.network, on_device(trainer, 0))
    assert "mdam.0.branches.mutual.q_r.weight" in idle
    assert "mdam.1.branches.mutual.q_r.weight" not in idle
    assert "tcem.0.key.bias" in idle  # not zero, but only noise


def behaviour(network, name, state):
    """A variant's map, and the gradient of its loss at the inputs.

    It has the weights of ``state`` wherever they fit.
    """
    trainer = new_trainer(network, name)
    model, batch = build(trainer.config), trainer.batches[0]
    for key, tensor in model.state_dict().items():
        if key in state and state[key].shape == tensor.shape:
            tensor.copy_(state[key])
    torch.manual_seed(0)
    inputs = [batch[key].requires_grad_() for key in ("rgb", "depth")]
    grads = torch.autograd.grad(
        model.loss(batch), inputs, materialize_grads=True
    )
    with torch.no_grad():  # in training mode, as BatchNorm is fresh
        maps = model.predict(*inputs)
    return torch.cat([maps, *(g / (g.std() + 1e-30) for g in grads)], 1)


@cache
def control_behaviour(network, name):
    return behaviour(network, name, control_state(network, name))


@pytest.mark.parametrize(
    "row", [r for r in ROWS if r.control], ids=lambda r: r.variant
)
def test_every_variant_differs_from_its_control(row):
    state = control_state(row.network, row.control)
    ours = behaviour(row.network, row.variant, state)
    control = control_behaviour(row.network, row.control)
    assert (ours - control).abs().max() > 1e-3


@pytest.mark.parametrize("network", VARIANTS)
def test_a_control_does_not_differ_from_itself(network):
    again = behaviour(network, "full", control_state(network, "full"))
    assert torch.equal(again, control_behaviour(network, "full"))
