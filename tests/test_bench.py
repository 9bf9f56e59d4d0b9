"""The baselines compute what we do. Speed is not tested here."""

import copy

import numpy as np
import pytest
import torch
from torch.optim.swa_utils import update_bn

from rgbdlab import checkpoint
from rgbdlab.bench import cases, plain
from rgbdlab.config import configure
from rgbdlab.data.batches import Batches
from rgbdlab.data.splits import scene_set
from rgbdlab.models import build


@torch.no_grad()
def assert_agrees_with_its_baseline(ours, batch, tolerance=1e-4):
    baseline = plain.make_plain(copy.deepcopy(ours))
    assert set(map(type, baseline.modules())) != set(
        map(type, ours.modules())
    )
    a, b = (
        m.predict(batch["rgb"], batch["depth"])
        for m in (ours, baseline)
    )
    assert a.std() > 0.02
    assert (a - b).abs().max() < tolerance


@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_a_trained_network_agrees_with_its_baseline(trained, network):
    ours, items = (
        checkpoint.load(trained / network),
        scene_set(0, 4, 64),
    )
    batch = Batches(items, ours.config)[0]
    same = plain.PlainBatches(items, ours.config)[0]
    torch.testing.assert_close(same, batch)
    assert_agrees_with_its_baseline(ours, batch)


@pytest.mark.parametrize(
    "network, settings",
    [("diffrgbd", {"sampling_steps": 1}), ("dtminet", {})],
)
def test_so_does_one_with_real_backbones(scramble, network, settings):
    config = configure(network, "laptop", batch_size=2, **settings)
    batch, ours = (
        Batches(scene_set(0, 2, 160), config)[0],
        build(config),
    )
    update_bn([batch], scramble(ours, 0.002))
    # Untrained, it turns a change in the input's last bit into 1e-4.
    assert_agrees_with_its_baseline(ours, batch, 5e-4)


@pytest.mark.filterwarnings("ignore:This class will be")
def test_both_sides_of_evaluate_give_the_same_scores(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(cases, "PATIENCE", 1e-9)
    a, b = (cases.evaluate(ours, tmp_path, 4) for ours in (True, False))
    assert len(a.result) == 9
    assert np.abs(np.subtract(a.result, b.result)).max() < 1e-6


@pytest.mark.parametrize("ours", [True, False])
def test_the_training_case_runs(tmp_path, monkeypatch, ours):
    monkeypatch.setattr(cases, "PATIENCE", 1e-9)
    assert cases.train("dtminet", ours, tmp_path, "smoke").seconds > 0
