import os
import subprocess
import sys

import pytest
import torch

from rgbdlab import checkpoint
from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError
from rgbdlab.training import Trainer


def trainer(network, **settings):
    small = {"steps": 5, "batch_size": 2, "scenes": 6}
    config = configure(network, **small | settings)
    return Trainer(config, load_splits(config))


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
@pytest.mark.parametrize(
    "network, optimiser", [("diffrgbd", "adamw"), ("dtminet", "muon")]
)
def test_an_interrupted_run_resumes_exactly(
    tmp_path, network, optimiser
):
    whole, broken, resumed = (
        trainer(network, optimiser=optimiser) for _ in range(3)
    )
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


def gradients(t, batch):
    torch.manual_seed(0)
    loss = t.gradients(batch)
    return loss, [p.grad for p in t.network.parameters()]


def test_accumulating_gives_the_whole_batch_s_gradient():
    whole, pieces = (
        trainer(
            "dtminet", batch_size=4, accumulate=n, precision="float32"
        )
        for n in (1, 2)
    )
    sizes = []
    pieces.network.register_forward_pre_hook(
        lambda _, inputs: sizes.append(len(inputs[0]["rgb"]))
    )
    results = []
    for t in whole, pieces:
        t.network.eval()  # BatchNorm's statistics are per piece
        results.append(gradients(t, whole.batches[0]))
    torch.testing.assert_close(*results)
    assert sizes == [2, 2]


@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_recomputing_keeps_less_for_the_same_gradient(network):
    results, kept = [], []

    def count(tensor):
        kept[-1] += tensor.nbytes
        return tensor

    for recompute in False, True:
        t = trainer(network, recompute=recompute, precision="float32")
        kept.append(0)
        with torch.autograd.graph.saved_tensors_hooks(
            count, lambda x: x
        ):
            results.append(gradients(t, t.batches[0]))
    torch.testing.assert_close(*results)
    assert kept[1] < 0.9 * kept[0]


def test_a_run_can_start_from_another_at_a_new_side(trained):
    source = checkpoint.load(trained / "diffrgbd")
    t = trainer("diffrgbd", start=str(trained / "diffrgbd"), side=64)
    torch.testing.assert_close(
        t.network.decoder.state_dict(), source.decoder.state_dict()
    )
    assert t.network.tsrm.filter.real.shape[1:] == (2, 2)
    with pytest.raises(InputError, match="its network is dtminet"):
        trainer("diffrgbd", start=str(trained / "dtminet"))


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
config = config.replace(precision="float32", accumulate=2)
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


UNGUARDED = """
import torch
from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.training import Trainer

config = configure("diffrgbd", scenes=6, steps=3)
t = Trainer(config, load_splits(config))
t.workers = 1
for step, batch in enumerate(t.loader()):
    torch.testing.assert_close(batch, t.batches[step])
    print(step)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_loader_workers_need_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    out = subprocess.check_output([sys.executable, script], timeout=120)
    assert out.split() == [b"0", b"1", b"2"]
