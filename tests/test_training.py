import os
import subprocess
import sys

import pytest
import torch

from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.training import Trainer, lr_factor


def trainer(network, **settings):
    small = {"steps": 5, "batch_size": 2, "scenes": 6}
    config = configure(network, **small | settings)
    return Trainer(config, load_splits(config))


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


def test_adam_s_first_step_is_each_group_s_rate():
    t = trainer("dtminet", steps=1, lr=0.01, backbone_lr=0.1)
    head = t.network.saliency[1].weight
    backbone = next(t.network.backbone_parameters())
    before = head.clone(), backbone.clone()
    t.fit()
    for now, then, rate in zip((head, backbone), before, (0.01, 0.001)):
        assert (now - then).abs().max().item() == pytest.approx(
            rate, 0.01
        )


@pytest.mark.skipif(
    torch.cuda.is_available(), reason="not bit-exact there"
)
@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_an_interrupted_run_resumes_exactly(tmp_path, network):
    whole, broken, resumed = (trainer(network) for _ in range(3))
    whole.fit()

    def interrupt(*_):
        if len(broken.history.losses) == 3:
            raise KeyboardInterrupt

    broken.network.register_forward_hook(interrupt)
    with pytest.raises(KeyboardInterrupt):
        broken.fit(tmp_path, save_every=0)
    steps = []
    resumed.network.register_forward_hook(lambda *_: steps.append(1))
    resumed.fit(tmp_path)
    assert len(steps) == 2
    assert resumed.history.losses == whole.history.losses
    states = resumed.network.state_dict(), whole.network.state_dict()
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_divergence_stops_before_it_reaches_the_weights():
    t = trainer("dtminet")
    t.network.saliency.register_forward_hook(
        lambda *c: c[2] * torch.inf
    )
    with pytest.raises(FloatingPointError, match="step 0.*nan"):
        t.fit()
    assert all(p.isfinite().all() for p in t.network.parameters())


@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_mixed_precision_follows_float32(network):
    losses = []
    for precision in "float32", "bfloat16":
        t = trainer(network, steps=2, precision=precision)
        t.fit()
        losses.append(t.history.losses)
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


ONE_STEP = """
import sys, torch
from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.training import Trainer

config = configure("dtminet", scenes=6, batch_size=4)
config = config.replace(precision="float32")
t = Trainer(config, load_splits(config))
t.network.eval()  # BatchNorm's statistics are per process
grads, weights = [], list(t.network.parameters())
t.optimiser.register_step_pre_hook(
    lambda *_: grads.extend(p.grad.clone() for p in weights)
)
t.step(t.batches[0])
if t.accelerator.is_main_process:
    torch.save((len(t.batches.slots), grads), sys.argv[1])
t.accelerator.end_training()
"""


def test_two_processes_give_one_process_s_gradients(tmp_path):
    (script := tmp_path / "step.py").write_text(ONE_STEP)
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--standalone", "--local-addr=127.0.0.1"]
    results = []
    for launcher in [], torchrun:
        subprocess.run(
            [sys.executable, *launcher, script, tmp_path / "out"],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            check=True,
            timeout=300,
        )
        results.append(torch.load(tmp_path / "out"))
    assert [share for share, _ in results] == [4, 2]
    torch.testing.assert_close(results[0][1], results[1][1])
