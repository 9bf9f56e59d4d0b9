"""The GPU path against the CPU's. Skipped without a GPU."""

import numpy as np
import pytest
import torch

from rgbdlab import checkpoint
from rgbdlab.config import configure
from rgbdlab.data.samples import stack
from rgbdlab.data.scenes import scene
from rgbdlab.data.splits import load_splits
from rgbdlab.engine import Engine
from rgbdlab.experiments import runs

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"),
    pytest.mark.parametrize("network", ["diffrgbd", "dtminet"]),
]


def maps(run, device, precision):
    engine = Engine(
        checkpoint.load(run, precision=precision), torch.device(device)
    )
    engine.batch_size = (
        2  # eager, captured, replayed, then a short batch
    )
    inputs = [stack(64, 64, *scene(n)[1:3]) for n in range(7)]
    return np.stack(list(engine(inputs))), engine


def test_float32_agrees_with_the_cpu(trained, network):
    cpu, _ = maps(trained / network, "cpu", "float32")
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        gpu, engine = maps(trained / network, "cuda", "float32")
    assert engine.graph is not None
    assert np.abs(gpu - cpu).max() < 1e-3


def test_the_default_precision_stays_close(trained, network):
    cpu, _ = maps(trained / network, "cpu", "float32")
    gpu, _ = maps(trained / network, "cuda", "auto")
    assert np.abs(gpu - cpu).mean() < 0.01


def test_training_learns_the_scenes(tmp_path, network):
    config = configure(network)
    record = runs.run(config, load_splits(config), tmp_path)
    assert record["hardware"] == torch.cuda.get_device_name()
    scores = record["sets"]["scenes"]["protocols"]["pysod"]["scores"]
    assert scores["s_measure"] >= 0.85
