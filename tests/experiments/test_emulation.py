"""``benchmarks/emulate.py`` does the arithmetic of bfloat16."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F

from rgbdlab.experiments import records

SCRIPT = Path(__file__).parents[2] / "benchmarks/emulate.py"
Widened = runpy.run_path(SCRIPT)["Widened"]


def test_a_sum_is_rounded_once_and_each_input_before_it():
    # bfloat16 counts in twos from 256: 257 is 256, and 256 + 1 + 1 is
    # 258 only if the ones meet before they are rounded.
    x, ones = torch.tensor([[257.0, 1, 1]]), torch.ones(3, 1)
    with Widened():
        assert (x @ ones).item() == 259
        with torch.autocast("cpu", torch.bfloat16):
            assert (x @ ones).item() == 258


@pytest.mark.parametrize(
    "product, shape", [(F.linear, (8, 16)), (F.conv2d, (8, 16, 3, 3))]
)
def test_values_and_gradients_are_exact_ones_rounded(product, shape):
    """Not against torch's fallback, whose convolution rounds early."""
    x, w = torch.randn(1, 16, 16, 16), torch.randn(shape)

    def results(dtype):
        inputs = [
            t.bfloat16().to(dtype).requires_grad_() for t in (x, w)
        ]
        y = product(*inputs)
        return y, *torch.autograd.grad(y, inputs, y.sign())

    with Widened():
        found = results(torch.bfloat16)
    for ours, exact in zip(found, results(torch.float64)):
        assert (ours == exact.bfloat16()).float().mean() > 0.99


@pytest.mark.parametrize(
    "asked, used", [("auto", "bfloat16"), ("float32", "float32")]
)
def test_a_record_says_how_it_ran(tmp_path, data_folder, asked, used):
    line = [sys.executable, SCRIPT, "train", "dtminet"]
    line += ["--data", data_folder, "--out", tmp_path / "run"]
    line += ["--set", "steps=2", "--set", f"precision={asked}"]
    subprocess.run(line, check=True)
    record = records.read(tmp_path / "run")
    assert record["config"]["precision"] == asked
    assert record["precision"] == used
    ending = "bfloat16 emulated" if used == "bfloat16" else "threads"
    assert record["hardware"].endswith(ending)
