"""Runs that are killed outright, or that fill the disk."""

import multiprocessing
import random
import signal
import sys
import time

import pytest
import torch

from rgbdlab import checkpoint
from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments import records, runs
from rgbdlab.training import SNAPSHOT, Trainer

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or torch.accelerator.is_available(),
    reason="needs POSIX signals, and the CPU's exact arithmetic",
)
CONFIG = configure(
    "diffrgbd",
    side=64,
    steps=70,
    batch_size=2,
    scenes=10,
    augment="sensor",
    sampling_steps=1,
)
CHILD = """
import torch
from rgbdlab.data.splits import load_splits
from rgbdlab.experiments import runs

torch.set_num_threads(1)
runs.SAVE_EVERY = 0  # so that many kills land in the middle of a save
runs.run(config, load_splits(config), out, test=False)
"""


def start(out):
    # Forked from a server that has done the slow imports once
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["rgbdlab.experiments.runs", "torch._dynamo"]
    )
    names = {"config": CONFIG, "out": out}
    child = context.Process(target=exec, args=(CHILD, names))
    child.start()
    return child


def steps_saved(run):
    if not (run / SNAPSHOT).exists():
        return 0
    _, notes = checkpoint.read_header(run / SNAPSHOT)
    return len(notes["history"]["losses"])


def test_twenty_kills_change_nothing(tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    start(whole).join()
    pace = records.read(whole)["seconds"] / CONFIG.steps
    rng = random.Random(0)
    for _ in range(20):
        before, child = steps_saved(broken), start(broken)
        while child.is_alive() and steps_saved(broken) == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 1.5 * pace))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
    assert 20 <= steps_saved(broken) < CONFIG.steps
    start(broken).join()
    ours, theirs = (
        dict(checkpoint.read_tensors(run / checkpoint.FILE))
        for run in (broken, whole)
    )
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
    assert records.read(broken)["sets"] == records.read(whole)["sets"]
    names = sorted(path.name for path in broken.iterdir())
    assert names == [checkpoint.FILE, records.FILE]


def test_a_full_disk_keeps_the_last_snapshot(tmp_path):
    import resource

    config = CONFIG.replace(steps=3)
    splits = load_splits(config)
    trainer = Trainer(config, splits)
    trainer.step(trainer.batches[0])
    trainer.snapshot(tmp_path / SNAPSHOT)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, limits[1]))
    try:
        with pytest.raises(OSError, match="Could not write"):
            trainer.fit(tmp_path, save_every=0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert steps_saved(tmp_path) == 1
    assert [path.name for path in tmp_path.iterdir()] == [SNAPSHOT]
    record = runs.run(config, splits, tmp_path, test=False)
    assert len(record["losses"]) == 3
